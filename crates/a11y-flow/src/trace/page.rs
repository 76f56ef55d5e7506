//! Writes a trace as one HTML page. It has no script, loads nothing, and every text in it is escaped.

use std::io::{self, Write};
use std::time::{Duration, SystemTime};

use a11y_core::text::pluralize;
use a11y_engine::{Photo, TracePicture};
use base64::display::Base64Display;
use base64::engine::general_purpose::STANDARD;
use quick_xml::escape::escape;

use crate::trace::timeline::{Timeline, TraceStep};

/// Every trace starts with this.
pub(crate) const SIGNATURE: &str = "<!doctype html>\n<!-- a11y trace -->\n";
const POLICY: &str = "default-src 'none'; img-src data:; style-src 'unsafe-inline'";
const STYLE: &str = include_str!("page.css");
/// So many failures are shown above the timeline.
const MAX_FIRST_FAILURES: usize = 5;

pub(crate) struct Page<'a> {
    pub(crate) title: &'a str,
    pub(crate) started_at: SystemTime,
    pub(crate) timeline: &'a Timeline,
    pub(crate) is_finished: bool,
}

fn describe_time(time: Duration) -> String {
    match time.as_millis() {
        ms @ 0..1000 => format!("{ms} ms"),
        1000..100_000 => format!("{:.1} s", time.as_secs_f64()),
        _ => format!("{} min {} s", time.as_secs() / 60, time.as_secs() % 60),
    }
}

impl Page<'_> {
    pub(crate) fn write(&self, out: &mut dyn Write) -> io::Result<()> {
        let (title, Timeline { steps, total, failures, .. }) = (escape(self.title), self.timeline);
        writeln!(
            out,
            r#"{SIGNATURE}<html lang="en"><head><meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="{POLICY}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{title} - a11y trace</title><style>{STYLE}</style></head><body><header><h1>{title}</h1><p>"#
        )?;
        let (class, result) = match failures {
            0 => ("passed", "no step failed".to_owned()),
            _ => ("failed", format!("{} failed", pluralize(*failures, "step"))),
        };
        let end = steps.iter().map(|step| step.start + step.duration).max().unwrap_or_default();
        let began = humantime::format_rfc3339_seconds(self.started_at)
            .to_string()
            .replace('T', " ")
            .replace('Z', " UTC");
        write!(
            out,
            r#"<span class="verdict {class}">{result}</span> {} in {}, from {began}"#,
            pluralize(*total, "step"),
            describe_time(end)
        )?;
        if !self.is_finished {
            write!(
                out,
                ". <strong>This trace is not finished: it is still being written, or was killed.</strong>"
            )?;
        }
        writeln!(out, "</p></header><main>")?;

        let longest = steps.iter().map(|step| step.duration).max().unwrap_or_default();
        let first: Vec<_> =
            steps.iter().filter(|step| step.has_failed).take(MAX_FIRST_FAILURES).collect();
        if !first.is_empty() {
            let more = if *failures > first.len() {
                format!("The first {} failed steps", first.len())
            } else {
                "What failed".to_owned()
            };
            writeln!(out, "<h2>{more}</h2>")?;
        }
        for step in &first {
            let (number, section) = (step.number, escape(&step.section));
            writeln!(out, r#"<article class="step failed" id="failure-{number}">"#)?;
            write_heading(
                out,
                step,
                longest,
                &format!(r##"{section} <a href="#step-{number}">Show in the timeline</a>"##),
            )?;
            write_body(out, step)?;
            writeln!(out, "</article>")?;
        }

        writeln!(out, "<h2>Timeline</h2>")?;
        let (mut last_number, mut section) = (0, "");
        for step in steps {
            let number = step.number;
            if number > last_number + 1 {
                let left_out = pluralize(number - last_number - 1, "step");
                writeln!(
                    out,
                    r#"<p class="gap">Left out to keep this page small: {left_out}</p>"#
                )?;
            }
            if step.section != section {
                writeln!(
                    out,
                    "<h3>{}</h3>",
                    escape(if step.section.is_empty() { "further steps" } else { &step.section })
                )?;
            }
            (last_number, section) = (number, &step.section);
            writeln!(
                out,
                r#"<article class="step{}" id="step-{number}">"#,
                if step.has_failed { " failed" } else { "" }
            )?;
            if first.iter().any(|failure| failure.number == number) {
                write_heading(
                    out,
                    step,
                    longest,
                    &format!(r##"<a href="#failure-{number}">Show the failure</a>"##),
                )?;
            } else {
                write_heading(out, step, longest, "")?;
                write_body(out, step)?;
            }
            writeln!(out, "</article>")?;
        }
        writeln!(out, "</main></body></html>")
    }
}

/// `extra` is markup.
fn write_heading(
    out: &mut dyn Write,
    step: &TraceStep,
    longest: Duration,
    extra: &str,
) -> io::Result<()> {
    let class = match &*step.verdict {
        _ if step.has_failed => "failed",
        "verified" | "changed" | "ok" => "passed",
        "skipped" => "skipped",
        _ => "unsure",
    };
    let share = 100.0 * step.duration.as_secs_f64() / longest.as_secs_f64().max(f64::EPSILON);
    writeln!(
        out,
        r#"<div class="heading"><span class="verdict {class}">{}</span><h4>{}</h4><span class="place">{} {extra}</span><span class="time">at {}, took {}<span class="bar"><span style="width:{share:.0}%"></span></span></span></div>"#,
        escape(&step.verdict),
        escape(&step.label),
        escape(step.place.as_deref().unwrap_or_default()),
        describe_time(step.start),
        describe_time(step.duration),
    )
}

fn write_body(out: &mut dyn Write, step: &TraceStep) -> io::Result<()> {
    write!(out, r#"<div class="body"><div class="texts"><pre>{}</pre>"#, escape(&step.reply))?;
    for (name, text) in [("Changes", &step.changes), ("The app's output", &step.output)] {
        if !text.trim().is_empty() {
            write!(out, "<h5>{name}</h5><pre>{}</pre>", escape(text.trim_end()))?;
        }
    }
    write!(out, r#"</div><div class="pictures">"#)?;
    for (when, photo) in [("Before", &step.before), ("After", &step.after)] {
        photo.iter().try_for_each(|photo| write_photo(out, when, photo))?;
    }
    writeln!(out, "</div></div>")
}

fn write_photo(out: &mut dyn Write, when: &str, photo: &Photo) -> io::Result<()> {
    let TracePicture { format, bytes, size: (width, height), target, .. } = match photo {
        Ok(picture) => picture,
        Err(why) => return write!(out, r#"<p class="missing">No picture: {}</p>"#, escape(why)),
    };
    let (mime_type, data) = (format.mime_type(), Base64Display::new(bytes, &STANDARD));
    write!(
        out,
        r#"<figure tabindex="0"><div class="frame"><img alt="{when} the step" loading="lazy" width="{width}" height="{height}" src="data:{mime_type};base64,{data}">"#
    )?;
    if let Some(area) = target {
        let percent = |length: i32, whole: &usize| {
            format!("{:.2}%", 100.0 * f64::from(length) / *whole as f64)
        };
        let [left, wide] = [area.x, area.width].map(|length| percent(length, width));
        let [top, high] = [area.y, area.height].map(|length| percent(length, height));
        write!(
            out,
            r#"<span class="target" style="left:{left};top:{top};width:{wide};height:{high}"></span>"#
        )?;
    }
    write!(out, "</div><figcaption>{when}</figcaption></figure>")
}
