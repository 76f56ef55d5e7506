//! The report of a run, as CI servers read it: a suite for each flow, with a case for each
//! step or row.

use std::io;
use std::time::Duration;

use a11y_core::{Code, Result};
use quick_xml::Writer;
use quick_xml::events::{BytesDecl, BytesText, Event};

pub(crate) struct TestSuite {
    pub(crate) name: String,
    pub(crate) cases: Vec<TestCase>,
}

pub(crate) struct TestCase {
    pub(crate) label: String,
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

fn totals<'a>(
    name: &str,
    cases: impl Iterator<Item = &'a TestCase> + Clone,
) -> [(&'static str, String); 6] {
    let count = |tag| cases.clone().filter(|case| case.tag() == tag).count().to_string();
    [
        ("name", xml_safe(name)),
        ("tests", cases.clone().count().to_string()),
        ("failures", count("failure")),
        ("errors", count("error")),
        ("skipped", count("skipped")),
        ("time", seconds(cases.clone().map(TestCase::duration).sum())),
    ]
}

fn write_suite(xml: &mut Writer<Vec<u8>>, TestSuite { name, cases }: &TestSuite) -> io::Result<()> {
    let each = |xml: &mut Writer<Vec<u8>>| {
        cases.iter().try_for_each(|case| {
            let (label, class, time) =
                (xml_safe(&case.label), xml_safe(name), seconds(case.duration()));
            let attributes = [("name", &*label), ("classname", &class), ("time", &time)];
            xml.create_element("testcase")
                .with_attributes(attributes)
                .write_inner_content(|xml| case.write(xml))
                .map(drop)
        })
    };
    let totals = totals(name, cases.iter());
    let element = xml.create_element("testsuite");
    element
        .with_attributes(totals.iter().map(|(name, value)| (*name, &**value)))
        .write_inner_content(each)
        .map(drop)
}

pub(crate) fn junit_report(name: &str, suites: &[TestSuite]) -> Vec<u8> {
    let totals = totals(name, suites.iter().flat_map(|suite| &suite.cases));
    let mut xml = Writer::new_with_indent(Vec::new(), ' ', 2);
    // Writing to memory cannot fail.
    _ = xml.write_event(Event::Decl(BytesDecl::new("1.0", Some("UTF-8"), None)));
    _ = xml
        .create_element("testsuites")
        .with_attributes(totals.iter().map(|(name, value)| (*name, &**value)))
        .write_inner_content(|xml| suites.iter().try_for_each(|suite| write_suite(xml, suite)));
    [xml.into_inner(), b"\n".into()].concat()
}
