//! The client that calls UI Automation.

use std::cell::RefCell;
use std::ops::Range;
use std::sync::Arc;
use std::time::Duration;

use a11y_core::backend::NativeId;
use a11y_core::{Code, Deadline, Error, OnScreen, Point, Result};
use uiautomation::core::{UICacheRequest, UICondition};
use uiautomation::patterns::{
    UIGridPattern, UIScrollPattern, UISelectionPattern, UITablePattern, UIValuePattern,
    UIVirtualizedItemPattern,
};
use uiautomation::types::{TreeScope, UIProperty};
use uiautomation::variants::Variant;
use uiautomation::{UIAutomation, UIElement};

use crate::client::{Client, Depth};
use crate::live::com::{self, ComResult, Shared, cached_value, convert_error, optional};
use crate::live::host::Host;
use crate::live::text_range;
use crate::node::{Node, NodeData, Properties, key_of};
use crate::property::{ControlType, Property as P, Value};

/// How long to wait before each new attempt at a read that the app was too busy for.
const RETRY_DELAYS: [Duration; 3] =
    [Duration::from_millis(20), Duration::from_millis(100), Duration::from_millis(300)];
/// Windows before 10 version 1809 rejects requests for these properties.
const OPTIONAL_PROPERTIES: [UIProperty; 2] = [UIProperty::HeadingLevel, UIProperty::IsDialog];
const PAGE_WINDOW_CLASS: &str = "Chrome_RenderWidgetHostHWND";

/// It lives on a worker thread, so it may outlive its caller.
pub(super) struct ComClient {
    pub(super) automation: Shared<UIAutomation>,
    pub(super) host: Arc<dyn Host>,
    pub(super) deadline: Deadline,
    /// The grid whose cells were last asked for, with its pattern.
    last_grid: RefCell<Option<(Node, UIGridPattern)>>,
}

/// The element that a node was made from.
pub(super) fn element_of(node: &Node) -> Result<&UIElement> {
    let element = node.data.object.downcast_ref::<Shared<UIElement>>();
    element
        .map(|element| &**element)
        .ok_or_else(|| Error::new(Code::Internal, "a node is not live"))
}

fn property_of(element: &UIElement, property: P) -> Option<Value> {
    match cached_value(element, property.native())? {
        Value::Number(id) if property == P::ControlType => {
            let kind = ControlType::ALL.iter().find(|kind| kind.native() as i32 == id as i32)?;
            Some(Value::Text(kind.name().to_owned()))
        }
        Value::Flag(false) => None,
        // JSON has no such numbers.
        Value::Number(number) if !number.is_finite() => Some(Value::Text(number.to_string())),
        Value::Number(0.0) => None,
        Value::Text(text) if text.is_empty() => None,
        value => Some(value),
    }
}

fn cached_text(element: &UIElement, property: UIProperty) -> String {
    match cached_value(element, property) {
        Some(Value::Text(text)) => text,
        _ => String::new(),
    }
}

/// Copies what was cached with an element. `levels` limits the recursion.
fn to_node(element: UIElement, depth: Depth, levels: usize) -> Node {
    let properties =
        P::ALL.iter().filter_map(|&property| Some((property, property_of(&element, property)?)));
    let properties = properties.collect();
    let inner = if depth == Depth::Subtree { Depth::Subtree } else { Depth::Element };
    let children = (depth != Depth::Element && levels > 0).then(|| {
        let children = element.get_cached_children().unwrap_or_default();
        children.into_iter().map(|child| to_node(child, inner, levels - 1)).collect()
    });
    NodeData { properties, children, object: Box::new(Shared::from(element)) }.into()
}

/// The node of an element that has nothing cached.
fn unread_node(element: UIElement) -> Node {
    let object = Box::new(Shared::from(element));
    NodeData { properties: Properties::new(), children: None, object }.into()
}

impl ComClient {
    pub(super) fn new(
        automation: Shared<UIAutomation>,
        host: Arc<dyn Host>,
        deadline: Deadline,
    ) -> Self {
        Self { automation, host, deadline, last_grid: RefCell::default() }
    }

    /// Makes a call that is safe to repeat, unless the request has been abandoned.
    pub(super) fn call<T>(&self, mut call: impl FnMut() -> ComResult<T>) -> Result<T> {
        let mut delays = RETRY_DELAYS.into_iter();
        loop {
            self.deadline.check()?;
            match (call(), delays.next()) {
                (Err(error), Some(delay)) if com::is_transient(&error) => {
                    self.deadline.sleep(delay)
                }
                (result, _) => return result.map_err(convert_error),
            }
        }
    }

    /// Makes a call that returns an element with all of our properties cached.
    pub(super) fn request(
        &self,
        depth: Depth,
        call: impl Fn(&UICacheRequest) -> ComResult<UIElement>,
    ) -> Result<Node> {
        let element = self.call(|| call(&self.full_request(depth)?))?;
        Ok(to_node(element, depth, a11y_core::Branch::MAX_DEPTH))
    }

    fn request_for(
        &self,
        properties: impl IntoIterator<Item = UIProperty>,
    ) -> ComResult<UICacheRequest> {
        let request = self.automation.create_cache_request()?;
        for property in properties {
            request.add_property(property).or_else(|error| {
                if OPTIONAL_PROPERTIES.contains(&property) { Ok(()) } else { Err(error) }
            })?;
        }
        Ok(request)
    }

    fn full_request(&self, depth: Depth) -> ComResult<UICacheRequest> {
        let request = self.request_for(P::ALL.iter().map(|property| property.native()))?;
        match depth {
            Depth::Element => return Ok(request),
            Depth::Children => com::cache_element_and_children(&request)?,
            Depth::Subtree => request.set_tree_scope(TreeScope::Subtree)?,
        }
        request.set_tree_filter(self.tree_filter()?)?;
        Ok(request)
    }

    /// The control view, which leaves out elements that exist only for layout. Chromium also leaves
    /// out the text of cells and list items, and dialogs that have no name, so those are added.
    fn tree_filter(&self) -> ComResult<UICondition> {
        let automation = &self.automation;
        let is_type = |kind: ControlType| self.equals(P::ControlType, kind.native() as i32);
        let omitted_by_chromium = automation.create_and_condition(
            self.equals(P::FrameworkId, "Chrome")?,
            automation
                .create_or_condition(is_type(ControlType::Text)?, is_type(ControlType::Window)?)?,
        )?;
        automation.create_or_condition(self.equals(P::IsControlElement, true)?, omitted_by_chromium)
    }

    fn equals(&self, property: P, value: impl Into<Variant>) -> ComResult<UICondition> {
        self.automation.create_property_condition(property.native(), value.into(), None)
    }
}

impl Client for ComClient {
    fn window(&self, window: NativeId, depth: Depth) -> Result<Node> {
        let handle = || (window.0 as isize).into();
        self.request(depth, |request| {
            self.automation.element_from_handle_build_cache(handle(), request)
        })
    }

    fn page_windows(&self, window: NativeId) -> Vec<NativeId> {
        self.host.child_windows(window, PAGE_WINDOW_CLASS)
    }

    fn read(&self, node: &Node, depth: Depth) -> Result<Node> {
        let element = element_of(node)?;
        self.request(depth, |request| element.build_updated_cache(request))
    }

    fn parent(&self, node: &Node, depth: Depth) -> Result<Node> {
        let element = element_of(node)?;
        self.request(depth, |request| {
            self.automation.get_control_view_walker()?.get_parent_build_cache(element, request)
        })
    }

    fn at_point(&self, point: Point<OnScreen>) -> Result<Node> {
        let at = uiautomation::types::Point::new(point.x, point.y);
        self.request(Depth::Element, |request| {
            self.automation.element_from_point_build_cache(at, request)
        })
    }

    fn values(&self, node: &Node, depth: Depth) -> Result<Vec<(Arc<str>, String)>> {
        let element = element_of(node)?;
        let found = self.call(|| {
            let condition = self.automation.create_and_condition(
                self.equals(P::IsValuePatternAvailable, true)?,
                self.equals(P::IsPassword, false)?,
            )?;
            let request = self.request_for([UIProperty::RuntimeId, UIProperty::ValueValue])?;
            optional(match depth {
                Depth::Element => {
                    element.find_all_build_cache(TreeScope::Element, &condition, &request)
                }
                Depth::Children => com::find_in_element_and_children(element, &condition, &request),
                Depth::Subtree => {
                    element.find_all_build_cache(TreeScope::Subtree, &condition, &request)
                }
            })
        })?;
        let keyed = |element: UIElement| {
            let key = key_of(cached_value(&element, UIProperty::RuntimeId).as_ref())?;
            Some((key, cached_text(&element, UIProperty::ValueValue)))
        };
        Ok(found.into_iter().flatten().filter_map(keyed).collect())
    }

    fn value(&self, node: &Node) -> Result<String> {
        let element = element_of(node)?;
        self.call(|| element.get_pattern::<UIValuePattern>()?.get_value())
    }

    fn text(&self, node: &Node) -> Result<String> {
        let element = element_of(node)?;
        self.call(|| text_range::whole_text(&element.get_pattern()?))
    }

    fn selection(&self, node: &Node) -> Result<Option<Range<usize>>> {
        let element = element_of(node)?;
        self.call(|| text_range::selected_characters(&element.get_pattern()?))
    }

    /// It asks for the name alone, as an item of a WPF combo box that was never opened has no more.
    fn selected_name(&self, node: &Node) -> Result<String> {
        let element = element_of(node)?;
        self.call(|| {
            let selected = optional(element.get_pattern::<UISelectionPattern>()?.get_selection())?;
            let Some(item) = selected.into_iter().flatten().next() else {
                return Ok(String::new());
            };
            Ok(cached_text(
                &item.build_updated_cache(&self.request_for([UIProperty::Name])?)?,
                UIProperty::Name,
            ))
        })
    }

    fn find_grid(&self, node: &Node, skipped: &[usize]) -> Result<Option<Node>> {
        let (automation, element) = (&self.automation, element_of(node)?);
        let found = self.call(|| {
            let mut condition = self.equals(P::IsGridPatternAvailable, true)?;
            for &rows in skipped {
                let is_other =
                    automation.create_not_condition(self.equals(P::GridRowCount, rows as i32)?)?;
                condition = automation.create_and_condition(condition, is_other)?;
            }
            let request = self.full_request(Depth::Element)?;
            optional(element.find_first_build_cache(TreeScope::Subtree, &condition, &request))
        })?;
        Ok(found.map(|grid| to_node(grid, Depth::Element, 0)))
    }

    fn cell(&self, grid: &Node, row: usize, column: usize) -> Result<Option<Node>> {
        let last = self.last_grid.take().filter(|(last, _)| Arc::ptr_eq(&last.data, &grid.data));
        let element = element_of(grid)?;
        let pattern = match last {
            Some((_, pattern)) => pattern,
            None => self.call(|| element.get_pattern::<UIGridPattern>())?,
        };
        let cell = self.call(|| optional(pattern.get_item(row as i32, column as i32)));
        self.last_grid.replace(Some((grid.clone(), pattern)));
        Ok(cell?.map(unread_node))
    }

    fn realize(&self, cell: &Node) -> Result<()> {
        let element = element_of(cell)?;
        self.call(|| {
            element.get_pattern::<UIVirtualizedItemPattern>().map_or(Ok(()), |item| item.realize())
        })
    }

    fn column_headers(&self, table: &Node) -> Result<Vec<Node>> {
        let element = element_of(table)?;
        let headers =
            self.call(|| optional(element.get_pattern::<UITablePattern>()?.get_column_headers()))?;
        Ok(headers.into_iter().flatten().map(unread_node).collect())
    }

    fn restore_scroll(&self, node: &Node) -> Result<()> {
        let element = element_of(node)?;
        let [horizontal, vertical] =
            [P::ScrollHorizontalScrollPercent, P::ScrollVerticalScrollPercent]
                .map(|axis| node.number(axis));
        self.call(|| {
            element.get_pattern::<UIScrollPattern>()?.set_scroll_percent(horizontal, vertical)
        })
    }
}
