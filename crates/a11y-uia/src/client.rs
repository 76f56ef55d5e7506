//! The calls with which a tree is read.

use std::ops::Range;
use std::sync::Arc;

use a11y_core::backend::NativeId;
use a11y_core::{OnScreen, Point, Result, Unread};

use crate::node::Node;

/// The most text that is read from an element, in UTF-16 units.
pub(crate) const MAX_TEXT_UNITS: usize = 20_000_000;

/// How much a call covers, besides the element itself.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Depth {
    Element,
    Children,
    Subtree,
}

/// Each method is about one call to the app.
pub(crate) trait Client {
    /// Why something was not read, if its call has failed as unsupported.
    fn withheld(&self) -> Unread {
        Unread::NotExposed
    }

    fn window(&self, window: NativeId, depth: Depth) -> Result<Node>;

    /// The windows inside `window` in which Chromium, Electron or WebView2 shows a page. The page's
    /// tree is built only after its window is queried.
    fn page_windows(&self, window: NativeId) -> Vec<NativeId>;

    fn read(&self, node: &Node, depth: Depth) -> Result<Node>;

    fn parent(&self, node: &Node, depth: Depth) -> Result<Node>;

    /// The element at a point, whichever app it belongs to.
    fn at_point(&self, point: Point<OnScreen>) -> Result<Node>;

    /// The values that are no passwords, each with its element's key.
    fn values(&self, node: &Node, depth: Depth) -> Result<Vec<(Arc<str>, String)>>;

    /// The value of an element that has the Value pattern.
    fn value(&self, node: &Node) -> Result<String>;

    /// The text of an element that has the Text pattern.
    fn text(&self, node: &Node) -> Result<String>;

    /// The selected characters of an element that has the Text pattern.
    fn selection(&self, node: &Node) -> Result<Option<Range<usize>>>;

    /// The name of the first selected item of an element that has the Selection pattern, or nothing.
    fn selected_name(&self, node: &Node) -> Result<String>;

    /// The first grid at or below `node` whose number of rows is not one of `skipped`.
    fn find_grid(&self, node: &Node, skipped: &[usize]) -> Result<Option<Node>>;

    /// A cell of a grid. It must be read.
    fn cell(&self, grid: &Node, row: usize, column: usize) -> Result<Option<Node>>;

    /// Has the app make a cell that is only a placeholder, which answers nothing until then.
    fn realize(&self, cell: &Node) -> Result<()>;

    /// The headers of a table. They must be read.
    fn column_headers(&self, table: &Node) -> Result<Vec<Node>>;

    /// Scrolls an element back to where it was when it was read.
    fn restore_scroll(&self, node: &Node) -> Result<()>;
}
