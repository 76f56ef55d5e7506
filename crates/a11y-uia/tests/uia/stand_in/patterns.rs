//! The control patterns, and text ranges.

use std::iter::successors;
use std::mem::{ManuallyDrop, transmute};
use std::ptr::null_mut;

use parking_lot::Mutex;
use uiautomation::types::UIProperty as P;
use windows::Win32::Foundation::E_INVALIDARG;
use windows::Win32::System::Variant::VARIANT;
use windows::Win32::UI::Accessibility::*;
use windows::core::{BSTR, HRESULT, IUnknown};

use super::client::{Element, array};
use super::desktop::{COLUMN_HEADER, GIVES_NO_CELLS, Id, Value};
use super::object::{MethodResult, Raw, data, methods, new, write_out};

impl Element {
    /// Makes a change, and runs the app's handler inside the call.
    fn operate(
        &self,
        call: &'static str,
        change: impl FnOnce(&Self) -> MethodResult,
    ) -> MethodResult {
        self.desktop.begin_call(call, self.id)?;
        if !self.desktop.is(self.id, P::IsEnabled) {
            return Err(HRESULT(UIA_E_ELEMENTNOTENABLED.cast_signed()));
        }
        change(self)?;
        self.desktop.run_handler(self.id);
        Ok(())
    }

    fn set(&self, property: P, value: impl Into<Value>) -> MethodResult {
        self.desktop.set(self.id, property, value);
        Ok(())
    }

    fn descendants_where(&self, test: impl Fn(Id) -> bool) -> Vec<Self> {
        let all = self.desktop.world().subtree(self.id);
        all.into_iter()
            .skip(1)
            .filter(|&id| test(id))
            .map(|id| Self::uncached(&self.desktop, id))
            .collect()
    }

    fn units(&self) -> Vec<u16> {
        self.desktop.text(self.id, P::ValueValue).encode_utf16().collect()
    }
}

fn write_text(out: *mut Raw, units: &[u16]) -> MethodResult {
    write_out(out.cast(), BSTR::from_wide(units))
}

/// Creates the object for a pattern, or returns null if the element does not support it.
pub(super) fn pattern_object(element: &Element, pattern: UIA_PATTERN_ID) -> Raw {
    macro_rules! offer {
        ($id:ident, $available:ident, $interface:ty, $this:ident; $($methods:tt)*) => {
            if pattern == $id && element.desktop.is(element.id, P::$available) {
                return new::<$interface, IUnknown, _>(element.clone(), |table| { methods!(table, $this: Element; $($methods)*); });
            }
        };
    }
    offer!(UIA_InvokePatternId, IsInvokePatternAvailable, IUIAutomationInvokePattern, this;
        Invoke() => this.operate("Invoke", |_| Ok(()));
    );
    offer!(UIA_LegacyIAccessiblePatternId, IsLegacyIAccessiblePatternAvailable, IUIAutomationLegacyIAccessiblePattern, this;
        DoDefaultAction() => this.operate("DoDefaultAction", |_| Ok(()));
        Select(_flags: i32) => {
            this.desktop.begin_call("Select", this.id)?;
            let handler = this.desktop.world().items[this.id].on_legacy_select.clone();
            handler.ok_or(E_INVALIDARG)?(&this.desktop, this.id);
            Ok(())
        };
    );
    offer!(UIA_WindowPatternId, IsWindowPatternAvailable, IUIAutomationWindowPattern, this;
        Close() => this.operate("Close", |_| Ok(())).inspect(|()| this.desktop.remove(this.id));
    );
    offer!(UIA_TogglePatternId, IsTogglePatternAvailable, IUIAutomationTogglePattern, this;
        Toggle() => this.operate("Toggle", |it| it.set(P::ToggleToggleState, i32::from(it.desktop.get(it.id, P::ToggleToggleState) == 0.into())));
    );
    offer!(UIA_ValuePatternId, IsValuePatternAvailable, IUIAutomationValuePattern, this;
        SetValue(text: Raw) => this.operate("SetValue", |it| {
            if it.desktop.is(it.id, P::ValueIsReadOnly) {
                return Err(HRESULT(UIA_E_INVALIDOPERATION.cast_signed()));
            }
            if text.is_null() {
                return Err(E_INVALIDARG);
            }
            // SAFETY: the argument is a BSTR, which the caller still owns.
            it.set(P::ValueValue, unsafe { transmute::<Raw, ManuallyDrop<BSTR>>(text) }.to_string())
        });
        CurrentValue(out: *mut Raw) => this.desktop.begin_call("CurrentValue", this.id).and_then(|()| write_text(out, &this.units()));
    );
    offer!(UIA_RangeValuePatternId, IsRangeValuePatternAvailable, IUIAutomationRangeValuePattern, this;
        SetValue(number: f64) => this.operate("SetValue", |it| it.set(P::RangeValueValue, number));
    );
    offer!(UIA_ExpandCollapsePatternId, IsExpandCollapsePatternAvailable, IUIAutomationExpandCollapsePattern, this;
        Expand() => this.operate("Expand", |it| it.set(P::ExpandCollapseExpandCollapseState, 1));
        Collapse() => this.operate("Collapse", |it| it.set(P::ExpandCollapseExpandCollapseState, 0));
    );
    offer!(UIA_SelectionItemPatternId, IsSelectionItemPatternAvailable, IUIAutomationSelectionItemPattern, this;
        Select() => this.operate("Select", |it| {
            it.desktop.select(it.id);
            Ok(())
        });
        AddToSelection() => this.operate("AddToSelection", |it| it.set(P::SelectionItemIsSelected, true));
    );
    offer!(UIA_SelectionPatternId, IsSelectionPatternAvailable, IUIAutomationSelectionPattern, this;
        GetCurrentSelection(out: *mut Raw) => {
            this.desktop.begin_call("GetCurrentSelection", this.id)?;
            write_out(out, array(this.descendants_where(|id| this.desktop.is(id, P::SelectionItemIsSelected))))
        };
    );
    offer!(UIA_ScrollPatternId, IsScrollPatternAvailable, IUIAutomationScrollPattern, this;
        SetScrollPercent(_horizontal: f64, vertical: f64) => this.operate("SetScrollPercent", |it| {
            if (0.0..=100.0).contains(&vertical) { it.set(P::ScrollVerticalScrollPercent, vertical) } else { Err(E_INVALIDARG) }
        });
    );
    offer!(UIA_ScrollItemPatternId, IsScrollItemPatternAvailable, IUIAutomationScrollItemPattern, this;
        ScrollIntoView() => this.operate("ScrollIntoView", |it| it.set(P::IsOffscreen, false));
    );
    offer!(UIA_VirtualizedItemPatternId, IsVirtualizedItemPatternAvailable, IUIAutomationVirtualizedItemPattern, this;
        Realize() => this.operate("Realize", |_| Ok(()));
    );
    offer!(UIA_GridPatternId, IsGridPatternAvailable, IUIAutomationGridPattern, this;
        GetItem(row: i32, column: i32, out: *mut Raw) => {
            this.desktop.begin_call("GetItem", this.id)?;
            let (world, place) = (this.desktop.world(), [(P::GridItemRow, row), (P::GridItemColumn, column)]);
            let is_at_position = |&id: &Id| place.iter().all(|&(property, at)| world.items[id].get(property as i32) == at.into());
            if world.items[this.id].get(GIVES_NO_CELLS as i32) == true.into() {
                return write_out(out, null_mut());
            }
            // A virtual grid also finds the cells of the rows that are not among its children.
            let is_inside = |&id: &Id| successors(Some(id), |&id| world.items[id].parent).any(|outer| outer == this.id);
            let cell = (0..world.items.len()).filter(is_at_position).find(is_inside).ok_or(E_INVALIDARG)?;
            write_out(out, Element::uncached(&this.desktop, cell).object())
        };
    );
    offer!(UIA_TablePatternId, IsTablePatternAvailable, IUIAutomationTablePattern, this;
        GetCurrentColumnHeaders(out: *mut Raw) => {
            this.desktop.begin_call("GetCurrentColumnHeaders", this.id)?;
            write_out(out, array(this.descendants_where(|id| this.desktop.is(id, COLUMN_HEADER))))
        };
    );
    offer!(UIA_ItemContainerPatternId, IsItemContainerPatternAvailable, IUIAutomationItemContainerPattern, this;
        // A container's items are all the elements that name it as their parent, whether or not
        // they are realized.
        FindItemByProperty(previous: Raw, _property: UIA_PROPERTY_ID, value: VARIANT, out: *mut Raw) => {
            std::mem::forget(value);
            this.desktop.begin_call("FindItemByProperty", this.id)?;
            let (world, first) = (this.desktop.world(), if previous.is_null() { 0 } else { data::<Element>(previous).id + 1 });
            let next = (first..world.items.len()).find(|&id| world.items[id].parent == Some(this.id));
            write_out(out, next.map_or(null_mut(), |id| Element::uncached(&this.desktop, id).object()))
        };
    );
    offer!(UIA_TextPatternId, IsTextPatternAvailable, IUIAutomationTextPattern, this;
        DocumentRange(out: *mut Raw) => this.desktop.begin_call("DocumentRange", this.id).and_then(|()| write_out(out, range(this, (0, this.units().len()))));
        GetSelection(out: *mut Raw) => this.desktop.begin_call("GetSelection", this.id).and_then(|()| write_out(out, selection(this)));
    );
    null_mut()
}

fn selection(element: &Element) -> Raw {
    new::<IUIAutomationTextRangeArray, IUnknown, _>(element.clone(), |table| {
        methods!(table, this: Element;
            Length(out: *mut i32) => write_out(out, 1);
            GetElement(_index: i32, out: *mut Raw) => {
                let selected = this.desktop.world().items[this.id].selection;
                write_out(out, range(this, selected))
            };
        );
    })
}

/// A text range whose character unit is one UTF-16 unit, so an emoji or a CR LF takes two.
struct TextRange(Element, Mutex<[usize; 2]>);

impl TextRange {
    /// Moves one endpoint. If it passes the other endpoint, that one moves with it.
    fn move_end(&self, end: TextPatternRangeEndpoint, to: usize) -> MethodResult {
        let mut ends = self.1.lock();
        *ends = if end == TextPatternRangeEndpoint_Start {
            [to, ends[1].max(to)]
        } else {
            [ends[0].min(to), to]
        };
        Ok(())
    }
}

fn range(element: &Element, ends: (usize, usize)) -> Raw {
    let length = element.units().len();
    let ends = Mutex::new([ends.0.min(length), ends.1.min(length)]);
    new::<IUIAutomationTextRange, IUnknown, _>(TextRange(element.clone(), ends), |table| {
        methods!(table, this: TextRange;
            GetText(max_count: i32, out: *mut Raw) => {
                this.0.desktop.begin_call("GetText", this.0.id)?;
                let [start, end] = *this.1.lock();
                write_text(out, &this.0.units()[start..end.min(start.saturating_add(max_count as usize))])
            };
            MoveEndpointByRange(end: TextPatternRangeEndpoint, other: Raw, others_end: TextPatternRangeEndpoint) => {
                let to = data::<TextRange>(other).1.lock()[others_end.0 as usize];
                this.move_end(end, to)
            };
            MoveEndpointByUnit(end: TextPatternRangeEndpoint, _unit: TextUnit, count: i32, out: *mut i32) => {
                let from = this.1.lock()[end.0 as usize];
                let to = from.saturating_add_signed(count as isize).min(this.0.units().len());
                this.move_end(end, to).and_then(|()| write_out(out, to as i32 - from as i32))
            };
            Select() => {
                this.0.desktop.begin_call("Select", this.0.id)?;
                this.0.desktop.world().items[this.0.id].selection = (*this.1.lock()).into();
                Ok(())
            };
        );
    })
}
