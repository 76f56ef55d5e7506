//! Lets each peer attempt some of the jobs, and judges it with the checks that judge a11y.

mod attempt;
mod bad_ass;
mod cua;
mod far_row;
mod xa11y;

use std::time::Duration;

use a11y_tests::{Browser, Cost, JOBS, Job, TestDesktop, Toolkit, with_timeout};

use super::Options;
use super::contender::{Contender, Kind};
use super::report::server_headings;
use attempt::Attempt;

/// How long a check waits for a file to be saved, or for a line in a log.
const CHECK_TIMEOUT: Duration = Duration::from_secs(4);

/// A position on the screen.
type Point = [i64; 2];

/// One peer's way to do each job. A method panics at the step that fails.
trait Peer {
    /// Starts an app and waits for its window.
    fn launch(&self, attempt: &mut Attempt, program: &str, arguments: &[String]) {
        attempt.launch(|attempt| attempt.spawn(program, arguments));
    }
    fn save_text(&self, attempt: &mut Attempt, file: &str);
    fn fill_form(&self, attempt: &mut Attempt);
    fn save_invoice(&self, attempt: &mut Attempt, file: &str);
    fn screenshot(&self, attempt: &mut Attempt);
    fn click(&self, attempt: &mut Attempt, point: Point, button: &str);
    /// Turns the wheel down by this many notches, or returns false if the peer cannot.
    fn scroll(&self, attempt: &mut Attempt, point: Point, notches: i64) -> bool;
}

/// The cells of the invoice as they must be typed. Calc would autocomplete or autocorrect some of
/// the texts, so those are entered as formulas.
fn invoice_for_typing() -> String {
    let protect = |text: &str| format!("\n=\"{}\"\t", text.replace('"', "\"\""));
    let as_formula = |cells: String, text| cells.replace(&format!("\n{text}\t"), &protect(text));
    ["Widget", "teh 12\" pipe -- i"].into_iter().fold(a11y_tests::invoice() + "\n", as_formula)
}

fn run(peer: &dyn Peer, attempt: &mut Attempt, job: Job, file: &str) {
    match job {
        Job::Mousepad => {
            peer.launch(attempt, "mousepad", &[]);
            peer.save_text(attempt, file);
        }
        Job::CalcInvoice => {
            peer.launch(attempt, "libreoffice", &["--calc".into()]);
            peer.save_invoice(attempt, file);
        }
        Job::FarRow(toolkit) => {
            peer.launch(attempt, "sh", &a11y_tests::far_row_arguments(toolkit, file));
            far_row::select(peer, attempt);
        }
        _ => {
            // cua-driver opens a URL with xdg-open, which cannot start the job's browser.
            let arguments = ["open".into(), format!("{}/order.html", a11y_tests::SITE)];
            attempt.launch(|attempt| attempt.spawn("gio", &arguments));
            peer.fill_form(attempt);
        }
    }
}

fn figures(cost: Cost) -> String {
    format!("{} calls, {} bytes, {:.1} s", cost.calls, cost.bytes, cost.time.as_secs_f64())
}

fn outcome(ours: &Contender, contender: &Contender, job: Job) -> String {
    let desk = TestDesktop::start();
    let peer: &dyn Peer = match contender.kind {
        Kind::A11y => return figures(job.run(&desk, &mut ours.start(&desk, None))),
        Kind::Cua => &cua::Cua,
        Kind::BadAss => &bad_ass::BadAss,
        Kind::Xa11y => &xa11y::Xa11y,
    };
    let (mut attempt, mut cost) = (Attempt::new(&desk, ours, contender), Cost::default());
    let checked = with_timeout(CHECK_TIMEOUT, || {
        job.run_with(&desk, |file| {
            run(peer, &mut attempt, job, file);
            cost = attempt.cost();
            attempt.step = "the check of the result";
        });
    });
    match checked {
        Ok(()) if attempt.screenshots == 0 => figures(cost),
        Ok(()) => format!("{} (screenshots: {})", figures(cost), attempt.screenshots),
        Err(_) => format!("failed at {}", attempt.step),
    }
}

pub(super) fn measure(contenders: &[Contender], options: &Options) {
    println!("\n### Jobs beside the peers\n\n| job |{}", server_headings(contenders));
    println!("|---|{}", "---|".repeat(contenders.len()));
    for (name, job) in JOBS {
        let name = match job {
            Job::Mousepad | Job::CalcInvoice | Job::WebForm(Browser::Chromium) => name,
            Job::FarRow(Toolkit::Qt6) => "Qt 6: row 43,210 of 50,000",
            _ => continue,
        };
        if options.wants(name) {
            let cell = |contender| format!(" {} |", outcome(&contenders[0], contender, job));
            let cells: String = contenders.iter().map(cell).collect();
            println!("| {name} |{cells}");
        }
    }
}
