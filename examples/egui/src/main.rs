//! A list of expenses in egui. `expenses FILE` saves it in FILE, a line each.

use std::path::PathBuf;

use eframe::egui;

const CATEGORIES: [&str; 3] = ["Food", "Travel", "Office"];

#[derive(Clone)]
struct Expense {
    description: String,
    amount: f64,
    category: &'static str,
    has_receipt: bool,
}

struct Expenses {
    path: PathBuf,
    draft: Expense,
    expenses: Vec<Expense>,
    status: &'static str,
}

impl Expenses {
    fn form(&mut self, ui: &mut egui::Ui) {
        let draft = &mut self.draft;
        let mut is_submitted = false;
        egui::Grid::new("form").show(ui, |ui| {
            // A label that is only drawn beside a field does not name it. `labelled_by` does.
            let label = ui.label("Description");
            let field = ui.text_edit_singleline(&mut draft.description).labelled_by(label.id);
            is_submitted = field.lost_focus() && ui.input(|all| all.key_pressed(egui::Key::Enter));
            ui.end_row();

            let label = ui.label("Amount");
            let amount = egui::DragValue::new(&mut draft.amount).range(0..=10_000);
            ui.add(amount.fixed_decimals(2)).labelled_by(label.id);
            ui.end_row();

            let label = ui.label("Category");
            let list = egui::ComboBox::from_id_salt("category").selected_text(draft.category);
            let list = list.show_ui(ui, |ui| {
                for category in CATEGORIES {
                    ui.selectable_value(&mut draft.category, category, category);
                }
            });
            list.response.labelled_by(label.id);
            ui.end_row();
        });
        ui.checkbox(&mut draft.has_receipt, "Has a receipt");
        let is_complete = !draft.description.is_empty();
        is_submitted |= ui.add_enabled(is_complete, egui::Button::new("Add")).clicked();
        if is_submitted && is_complete {
            self.expenses.push(draft.clone());
            draft.description.clear();
            self.status = "Not saved";
        }
    }

    fn list(&mut self, ui: &mut egui::Ui) {
        let mut removed = None;
        for (index, Expense { description, amount, .. }) in self.expenses.iter().enumerate() {
            ui.horizontal(|ui| {
                ui.label(format!("{description}: {amount:.2}"));
                // A button that shows only an icon needs a name.
                if ui.button("🗑").accessible_name(format!("Remove {description}")).clicked() {
                    removed = Some(index);
                }
            });
        }
        if let Some(index) = removed {
            self.expenses.remove(index);
            self.status = "Not saved";
        }
        let total = self.expenses.iter().fold(0.0, |total, expense| total + expense.amount);
        ui.label(format!("Total: {total:.2}"));
    }

    fn save(&mut self) {
        let line = |Expense { description, amount, category, has_receipt }: &Expense| {
            let receipt = if *has_receipt { "yes" } else { "no" };
            format!("{description}\t{amount:.2}\t{category}\t{receipt}\n")
        };
        let text: String = self.expenses.iter().map(line).collect();
        self.status = match std::fs::write(&self.path, text) {
            Ok(()) => "Saved",
            Err(error) => {
                eprintln!("cannot save: {error}");
                "Could not save"
            }
        };
    }
}

impl eframe::App for Expenses {
    fn ui(&mut self, ui: &mut egui::Ui, _: &mut eframe::Frame) {
        egui::CentralPanel::default().show(ui, |ui| {
            self.form(ui);
            self.list(ui);
            if ui.button("Save").clicked() {
                self.save();
            }
            ui.label(self.status);
        });
    }
}

fn main() -> eframe::Result {
    let app = Expenses {
        path: std::env::args_os().nth(1).unwrap_or("expenses.tsv".into()).into(),
        draft: Expense {
            description: String::new(),
            amount: 0.0,
            category: CATEGORIES[0],
            has_receipt: false,
        },
        expenses: Vec::new(),
        status: "Not saved",
    };
    let viewport = egui::ViewportBuilder::default().with_inner_size([420.0, 480.0]);
    let options = eframe::NativeOptions { viewport, ..Default::default() };
    eframe::run_native("Expenses", options, Box::new(|_| Ok(Box::new(app))))
}
