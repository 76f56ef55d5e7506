//! The report of a run, as CI servers read it: a suite, with a case for each step.

use std::io;
use std::time::Duration;

use a11y_core::{Code, Result};
use quick_xml::Writer;
use quick_xml::events::{BytesDecl, BytesText, Event};

use super::step::About;

pub(super) struct Case {
    pub(super) about: About,
    /// None if it was not run.
    pub(super) end: Option<(Duration, Result<String>)>,
}

impl Case {
    /// A drift is the test's own finding, and any other failure kept it from finding anything.
    fn tag(&self) -> &'static str {
        match &self.end {
            None => "skipped",
            Some((_, Ok(_))) => "system-out",
            Some((_, Err(error))) if error.code() == Code::Drift => "failure",
            Some(_) => "error",
        }
    }

    fn took(&self) -> Duration {
        self.end.as_ref().map_or(Duration::ZERO, |(took, _)| *took)
    }

    fn write(&self, xml: &mut Writer<Vec<u8>>) -> io::Result<()> {
        let element = xml.create_element(self.tag());
        match &self.end {
            None => element.write_empty(),
            Some((_, Ok(text))) => element.write_text_content(BytesText::new(&legal(text))),
            Some((_, Err(error))) => element
                .with_attributes([
                    ("type", error.code().as_str()),
                    ("message", &*legal(error.message())),
                ])
                .write_text_content(BytesText::new(&legal(&error.to_string()))),
        }
        .map(drop)
    }
}

/// XML has no way to write these.
fn legal(text: &str) -> String {
    text.replace(
        |c: char| (c.is_control() && c != '\n') || matches!(c, '\u{fffe}' | '\u{ffff}'),
        "\u{fffd}",
    )
}

fn seconds(time: Duration) -> String {
    format!("{:.3}", time.as_secs_f64())
}

pub(super) fn report(name: &str, cases: &[Case]) -> Vec<u8> {
    let (name, count) =
        (legal(name), |tag| cases.iter().filter(|case| case.tag() == tag).count().to_string());
    let totals = [
        ("name", name.clone()),
        ("tests", cases.len().to_string()),
        ("failures", count("failure")),
        ("errors", count("error")),
        ("skipped", count("skipped")),
        ("time", seconds(cases.iter().map(Case::took).sum())),
    ];
    let totals = || totals.iter().map(|(name, value)| (*name, &**value));
    let each = |xml: &mut Writer<Vec<u8>>| {
        (1..).zip(cases).try_for_each(|(number, case)| {
            let (own, time) =
                (legal(&format!("{number}. {}", case.about.label)), seconds(case.took()));
            let attributes = [("name", &*own), ("classname", &name), ("time", &time)];
            xml.create_element("testcase")
                .with_attributes(attributes)
                .write_inner_content(|xml| case.write(xml))
                .map(drop)
        })
    };
    let mut xml = Writer::new_with_indent(Vec::new(), ' ', 2);
    // Writing to memory cannot fail.
    _ = xml.write_event(Event::Decl(BytesDecl::new("1.0", Some("UTF-8"), None)));
    _ = xml.create_element("testsuites").with_attributes(totals()).write_inner_content(|xml| {
        xml.create_element("testsuite")
            .with_attributes(totals())
            .write_inner_content(each)
            .map(drop)
    });
    [xml.into_inner(), b"\n".into()].concat()
}
