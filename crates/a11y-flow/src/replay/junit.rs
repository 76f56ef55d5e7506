//! The report of a run, as CI servers read it: a suite, with a case for each step.

use std::io;
use std::time::Duration;

use a11y_core::{Code, Result};
use quick_xml::Writer;
use quick_xml::events::{BytesDecl, BytesText, Event};

use crate::replay::info::StepInfo;

pub(crate) struct TestCase {
    pub(crate) step: StepInfo,
    /// None if it was not run.
    pub(crate) result: Option<(Duration, Result<String>)>,
}

impl TestCase {
    /// Drift is a failed test. Any other error means that the test could not be carried out.
    fn tag(&self) -> &'static str {
        match &self.result {
            None => "skipped",
            Some((_, Ok(_))) => "system-out",
            Some((_, Err(error))) if error.code() == Code::Drift => "failure",
            Some(_) => "error",
        }
    }

    fn duration(&self) -> Duration {
        self.result.as_ref().map_or(Duration::ZERO, |(duration, _)| *duration)
    }

    fn write(&self, xml: &mut Writer<Vec<u8>>) -> io::Result<()> {
        let element = xml.create_element(self.tag());
        match &self.result {
            None => element.write_empty(),
            Some((_, Ok(text))) => element.write_text_content(BytesText::new(&xml_safe(text))),
            Some((_, Err(error))) => element
                .with_attributes([
                    ("type", error.code().as_str()),
                    ("message", &*xml_safe(error.message())),
                ])
                .write_text_content(BytesText::new(&xml_safe(&error.to_string()))),
        }
        .map(drop)
    }
}

/// Replaces the characters that XML cannot hold.
fn xml_safe(text: &str) -> String {
    text.replace(
        |c: char| (c.is_control() && c != '\n') || matches!(c, '\u{fffe}' | '\u{ffff}'),
        "\u{fffd}",
    )
}

fn seconds(time: Duration) -> String {
    format!("{:.3}", time.as_secs_f64())
}

pub(crate) fn junit_report(name: &str, cases: &[TestCase]) -> Vec<u8> {
    let (name, count) =
        (xml_safe(name), |tag| cases.iter().filter(|case| case.tag() == tag).count().to_string());
    let totals = [
        ("name", name.clone()),
        ("tests", cases.len().to_string()),
        ("failures", count("failure")),
        ("errors", count("error")),
        ("skipped", count("skipped")),
        ("time", seconds(cases.iter().map(TestCase::duration).sum())),
    ];
    let totals = || totals.iter().map(|(name, value)| (*name, &**value));
    let each = |xml: &mut Writer<Vec<u8>>| {
        (1..).zip(cases).try_for_each(|(number, case)| {
            let (label, time) =
                (xml_safe(&format!("{number}. {}", case.step.label)), seconds(case.duration()));
            let attributes = [("name", &*label), ("classname", &name), ("time", &time)];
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
