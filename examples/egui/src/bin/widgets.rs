//! The egui widgets that the expenses app lacks, for a11y's own tests. It prints its model each time
//! that changes.

use eframe::egui;

#[derive(Clone, Debug, Default, PartialEq)]
struct Model {
    volume: u32,
    size: &'static str,
    colour: &'static str,
    password: String,
    notes: String,
    serial: String,
    chosen: &'static str,
    is_asking: bool,
}

fn show(ui: &mut egui::Ui, model: &mut Model) {
    egui::MenuBar::new().ui(ui, |ui| {
        ui.menu_button("File", |ui| {
            if ui.button("New").clicked() {
                model.chosen = "New";
            }
            ui.menu_button("Export", |ui| {
                if ui.button("As text").clicked() {
                    model.chosen = "As text";
                }
            });
        });
    });
    ui.add(egui::Slider::new(&mut model.volume, 0..=100).text("Volume"));
    for size in ["Small", "Large"] {
        ui.radio_value(&mut model.size, size, size);
    }
    egui::ComboBox::from_label("Colour").selected_text(model.colour).show_ui(ui, |ui| {
        for colour in [
            "Red", "Green", "Blue", "Cyan", "Magenta", "Yellow", "Black", "White", "Grey", "Brown",
            "Pink", "Teal",
        ] {
            ui.selectable_value(&mut model.colour, colour, colour);
        }
    });
    ui.add(egui::TextEdit::singleline(&mut model.password).password(true)).accessible_name("Key");
    ui.text_edit_multiline(&mut model.notes).accessible_name("Notes");
    ui.add_enabled(false, egui::TextEdit::singleline(&mut model.serial)).accessible_name("Serial");
    ui.collapsing("More", |ui| ui.label("Inside"));
    model.is_asking |= ui.button("Ask").clicked();
    if model.is_asking {
        egui::Modal::new(egui::Id::unique("question")).show(ui.ctx(), |ui| {
            ui.label("Are you sure?");
            model.is_asking = !ui.button("Yes").clicked();
        });
    }
    egui::ScrollArea::vertical().max_height(60.0).show(ui, |ui| {
        for name in ["One", "Two", "Three", "Four", "Five", "Six", "Seven"] {
            if ui.button(name).clicked() {
                model.chosen = name;
            }
        }
    });
}

fn main() -> eframe::Result {
    let mut model = Model { size: "Small", colour: "Red", ..Model::default() };
    eframe::run_ui_native("Widgets", eframe::NativeOptions::default(), move |ui, _| {
        let before = model.clone();
        egui::CentralPanel::default().show(ui, |ui| show(ui, &mut model));
        if model != before {
            println!("{model:?}");
        }
    })
}
