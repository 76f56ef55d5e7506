//! Describes top-level windows.

use std::sync::Arc;

use a11y_core::backend::{NativeId, NativeWindow};
use a11y_core::{Code, Element, Point, Rect, Result, States};

use crate::cache::CachedElement;
use crate::client::Depth;
use crate::context::{Context, Strategy};
use crate::node::Node;
use crate::read::translate;
use crate::session::Session;

/// A request for a whole subtree is reported to crash classic Outlook, to hang LibreOffice, and to
/// take minutes in Excel, whose scroll bars contain themselves.
fn strategy_for(window: &Node) -> Strategy {
    match window.class() {
        "rctrl_renwnd32" | "XLMAIN" => Strategy::Stepwise,
        class if class.starts_with("SAL") => Strategy::Stepwise,
        _ => Strategy::Bulk,
    }
}

/// Leaves out the windows that UI Automation cannot describe.
pub(crate) fn describe_windows(
    session: Session,
    natives: &[NativeWindow],
) -> Result<Vec<(NativeId, Element)>> {
    let mut windows = Vec::new();
    for native in natives {
        let node = match session.client.window(native.id, Depth::Children) {
            Err(error) if matches!(error.code(), Code::Stale | Code::Unsupported) => continue,
            node => node?,
        };
        let context = Context {
            parent: None,
            origin: Point::new(native.content.x, native.content.y),
            strategy: strategy_for(&node),
            in_web_page: false,
            may_scroll: native.minimized,
            in_closed_popup: false,
        };
        let key: Arc<str> = node.key().unwrap_or_else(|| format!("window:{}", native.id.0).into());
        let mut element = translate::element(&node, session.handle(key.clone()), context);
        // UI Automation's bounds include the title bar and an invisible border.
        element.bounds = Some(Rect::new(0, 0, native.content.width, native.content.height));
        element.states.set(States::FOCUSED, native.focused);
        session.cache.lock().insert(key, CachedElement { node, context, parent: None });
        windows.push((native.id, element));
    }
    Ok(windows)
}
