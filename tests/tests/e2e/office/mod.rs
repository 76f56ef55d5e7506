//! LibreOffice, beyond the jobs.

mod calc;
mod impress;
mod writer;
