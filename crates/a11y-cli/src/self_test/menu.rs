//! The check of menus. It chooses Select All, which is harmless and whose effect shows in the file.

use std::collections::BTreeSet;

use a11y_core::Result;
use a11y_core::text::quote;
use serde_json::{Value, json};

use super::document::Document;
use super::editor::Editor;
use super::tools::{Finding, items_of, proved, require, text_of};

/// A pop-up that is misread may show a button or two in place of its entries.
const MIN_ENTRIES: usize = 3;
/// On macOS, Edit is the fourth menu.
const MAX_MENUS: usize = 4;

const SELECT_ALL: &str = "select all|alles auswählen|alles markieren|alle auswählen|\
    tout sélectionner|sélectionner tout|seleccionar todo|seleccionar tudo|selecionar tudo|\
    seleziona tutto|alles selecteren|selecteer alles|markera allt|merk alt|velg alle|vælg alt|\
    markér alt|valitse kaikki|zaznacz wszystko|vybrat vše|tümünü seç|выделить всё|выделить все|\
    выбрать все|виділити все|вибрати все|すべて選択|すべてを選択|全选|全選|모두 선택|전체 선택|\
    pilih semua|chọn tất cả|تحديد الكل|בחר הכל";

/// A mnemonic or a shortcut may follow the words, as in `すべて選択(A)`.
fn is_select_all(name: &str) -> bool {
    let words = name.split(['(', '\t']).next().unwrap_or_default().trim().to_lowercase();
    SELECT_ALL.split('|').any(|known| known == words)
}

/// The names of the entries that `menu` lists for these arguments.
fn list(document: &Document, arguments: Value) -> Result<Vec<String>> {
    let name =
        |line: &Value| serde_json::Deserializer::from_str(text_of(line)).into_iter().next()?.ok();
    Ok(items_of(&document.call("menu", arguments)?["changes"]).iter().filter_map(name).collect())
}

/// Returns the arguments that choose Select All. Some editors have it only in the context menu.
fn find_select_all(document: &Document) -> Result<Option<Value>> {
    let top = list(document, json!({"path": ""}))?;
    let mut most_entries = 0;
    let in_bar = top.iter().take(MAX_MENUS).map(|name| json!({"path": quote(name)}));
    for mut menu in in_bar.chain([json!({"path": "", "target": document.textbox()})]) {
        let entries = list(document, menu.clone())?;
        most_entries = most_entries.max(BTreeSet::from_iter(&entries).len());
        let entry = entries.iter().find(|name| is_select_all(name));
        if let Some(entry) = entry.filter(|_| entries.len() >= MIN_ENTRIES) {
            let path = format!("{} > {}", text_of(&menu["path"]), quote(entry));
            menu["path"] = path.trim_start_matches(" > ").into();
            return Ok(Some(menu));
        }
        let is_misread = menu["target"].is_null() && top.len() >= MIN_ENTRIES && entries.len() < 2;
        require(
            !is_misread,
            &format!("its menu {} lists fewer than two entries", text_of(&menu["path"])),
        )?;
    }
    require(most_entries >= MIN_ENTRIES, "none of its menus lists several entries").map(|()| None)
}

pub(super) fn check(editor: &Editor) -> Result<Finding> {
    let document = editor.first();
    let Some(select_all) = find_select_all(document)? else {
        return Ok(Finding::Unproved(
            "no entry is Select All in a language that the self-test knows",
        ));
    };
    // A menu bar may keep the keyboard after its menu has closed.
    document.retype("listed")?;
    document.save_and_expect("listed")?;
    document.call("menu", select_all)?;
    document.type_text(&document.text_with("chosen"))?;
    document.save_and_expect("chosen")?;
    proved("Select All was chosen among several entries, and typing then replaced the file's text")
}
