//! The general pasteboard.

use a11y_ax::host::{PasteboardItem, PasteboardScope};
use a11y_core::Result;
use objc2::rc::Retained;
use objc2::runtime::ProtocolObject;
use objc2_app_kit::{NSPasteboard, NSPasteboardContentsOptions, NSPasteboardItem};
use objc2_foundation::{NSArray, NSData, NSString};

pub(crate) fn change_count() -> isize {
    NSPasteboard::generalPasteboard().changeCount()
}

pub(crate) fn read(wanted: &dyn Fn(&str) -> bool) -> Vec<PasteboardItem> {
    let read_item = |item: Retained<NSPasteboardItem>| {
        let with_data = |kind: Retained<NSString>| {
            let data = wanted(&kind.to_string()).then(|| item.dataForType(&kind)).flatten();
            (kind.to_string(), data.map(|data| data.to_vec()).unwrap_or_default())
        };
        item.types().to_vec().into_iter().map(with_data).collect()
    };
    NSPasteboard::generalPasteboard()
        .pasteboardItems()
        .into_iter()
        .flat_map(|items| items.to_vec())
        .map(read_item)
        .collect()
}

pub(crate) fn write(items: &[PasteboardItem], scope: PasteboardScope) -> Result<isize> {
    let to_object = |item: &PasteboardItem| {
        let object = NSPasteboardItem::new();
        for (kind, data) in item {
            _ = object.setData_forType(&NSData::with_bytes(data), &NSString::from_str(kind));
        }
        ProtocolObject::from_retained(object)
    };
    let pasteboard = NSPasteboard::generalPasteboard();
    let objects: Vec<_> = items.iter().map(to_object).collect();
    let options = match scope {
        PasteboardScope::ThisDevice => NSPasteboardContentsOptions::CurrentHostOnly,
        PasteboardScope::AllDevices => NSPasteboardContentsOptions::empty(),
    };
    let change_count = pasteboard.prepareForNewContentsWithOptions(options);
    let is_written =
        items.is_empty() || pasteboard.writeObjects(&NSArray::from_retained_slice(&objects));
    is_written
        .then_some(change_count)
        .ok_or_else(|| crate::refused_error("write to the pasteboard"))
}
