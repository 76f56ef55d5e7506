//! Posting input events, and reading the state of the user's input devices.

use std::time::Duration;

use a11y_ax::host::{Event, InPoints, InputState, WindowAddress};
use a11y_core::Point;
use a11y_core::backend::Button;
use core_graphics::event::{
    CGEvent, CGEventFlags, CGEventTapLocation, CGEventType as Kind, CGMouseButton, EventField,
    ScrollEventUnit,
};
use core_graphics::event_source::{CGEventSource, CGEventSourceStateID};
use core_graphics::geometry::CGPoint;
use objc2_core_graphics as state;

use crate::undocumented;

/// The field that becomes `NSEvent.windowNumber`. It has no name in the headers.
const WINDOW_NUMBER: u32 = 51;
/// `kCGAnyInputEventType`.
const ANY_INPUT: state::CGEventType = state::CGEventType(!0);

fn to_cg_point(at: Point<InPoints>) -> CGPoint {
    CGPoint::new(at.x.into(), at.y.into())
}

/// A button's id, and the event types for its press, its release and a drag.
fn button_events(button: Button) -> (CGMouseButton, [Kind; 3]) {
    match button {
        Button::Left => {
            (CGMouseButton::Left, [Kind::LeftMouseDown, Kind::LeftMouseUp, Kind::LeftMouseDragged])
        }
        Button::Right => (
            CGMouseButton::Right,
            [Kind::RightMouseDown, Kind::RightMouseUp, Kind::RightMouseDragged],
        ),
        Button::Middle => (
            CGMouseButton::Center,
            [Kind::OtherMouseDown, Kind::OtherMouseUp, Kind::OtherMouseDragged],
        ),
    }
}

fn to_cg_event(event: Event) -> Result<CGEvent, ()> {
    let source = CGEventSource::new(CGEventSourceStateID::CombinedSessionState)?;
    let (cg_event, flags) = match event {
        Event::Key { code, is_down, flags, text } => {
            let key = CGEvent::new_keyboard_event(source, code, is_down)?;
            if let Some(text) = text {
                key.set_string(&text.to_string());
            }
            (key, flags)
        }
        Event::Move { to, held } => {
            let (button, [.., dragged]) = button_events(held.unwrap_or_default());
            (
                CGEvent::new_mouse_event(
                    source,
                    held.map_or(Kind::MouseMoved, |_| dragged),
                    to_cg_point(to),
                    button,
                )?,
                0,
            )
        }
        Event::Button { at, button, is_down, count, flags } => {
            let (button, [down, up, _]) = button_events(button);
            let click = CGEvent::new_mouse_event(
                source,
                if is_down { down } else { up },
                to_cg_point(at),
                button,
            )?;
            click.set_integer_value_field(EventField::MOUSE_EVENT_CLICK_STATE, count.into());
            (click, flags)
        }
        Event::Wheel { at, up, left } => {
            let scroll = CGEvent::new_scroll_event(source, ScrollEventUnit::PIXEL, 2, up, left, 0)?;
            scroll.set_location(to_cg_point(at));
            (scroll, 0)
        }
    };
    cg_event.set_flags(CGEventFlags::from_bits_truncate(flags));
    Ok(cg_event)
}

pub(crate) fn post(event: Event, to: Option<u32>) -> Result<(), ()> {
    let cg_event = to_cg_event(event)?;
    match to {
        Some(pid) => cg_event.post_to_pid(pid.cast_signed()),
        None => cg_event.post(CGEventTapLocation::HID),
    }
    Ok(())
}

pub(crate) fn post_to_window(event: Event, to: WindowAddress) -> Result<(), ()> {
    let cg_event = to_cg_event(event)?;
    undocumented::set_window_location(&cg_event, to_cg_point(to.offset)).ok_or(())?;
    cg_event.set_integer_value_field(EventField::EVENT_TARGET_UNIX_PROCESS_ID, to.pid.into());
    for field in [
        WINDOW_NUMBER,
        EventField::MOUSE_EVENT_WINDOW_UNDER_MOUSE_POINTER,
        EventField::MOUSE_EVENT_WINDOW_UNDER_MOUSE_POINTER_THAT_CAN_HANDLE_THIS_EVENT,
    ] {
        cg_event.set_integer_value_field(field, to.id.into());
    }
    cg_event.post_to_pid(to.pid.cast_signed());
    Ok(())
}

pub(crate) fn input_state() -> Result<InputState, ()> {
    let at =
        CGEvent::new(CGEventSource::new(CGEventSourceStateID::CombinedSessionState)?)?.location();
    let hardware = state::CGEventSourceStateID::HIDSystemState;
    let idle = state::CGEventSource::seconds_since_last_event_type(hardware, ANY_INPUT);
    Ok(InputState {
        pointer: Point::new(at.x.floor() as i32, at.y.floor() as i32),
        flags: state::CGEventSource::flags_state(hardware).0,
        is_button_down: (0..3).any(|button| {
            state::CGEventSource::button_state(hardware, state::CGMouseButton(button))
        }),
        idle: Duration::try_from_secs_f64(idle).unwrap_or_default(),
    })
}
