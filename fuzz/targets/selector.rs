#![no_main]

use a11y_core::selector::Selector;
use a11y_fake::Fake;

const FORM: &str = r#"
    window "Form"
      text "Total" at=0,0,40,20
      textbox "Zoë" = "1" focused at=50,0,40,20
      table "Orders"
        | Id | Pay |
        | 1 | button "Pay" |
"#;

libfuzzer_sys::fuzz_target!(|text: &str| {
    match text.parse::<Selector>() {
        Ok(selector) => {
            let fake = Fake::new(FORM);
            _ = selector.matches(&mut fake.view(), &fake);
        }
        Err(error) => _ = error.to_string(),
    }
});
