//! Text that is posted to a control. An element whose id is a number has a native window with that id.

use std::time::Duration;

use a11y_core::backend::{KeyPoster, Keyboard, NativeId};
use a11y_core::keys::Chord;
use a11y_core::{AppId, Deadline, Handle, Result, States};

use crate::Fake;

pub(crate) struct ControlPoster(pub(crate) Fake);

impl KeyPoster for ControlPoster {
    fn obstacle(&self, _: NativeId, _: &[Chord], _: &Deadline) -> Result<Option<&'static str>> {
        Ok(None)
    }
}

impl Keyboard for ControlPoster {
    fn type_text(&self, control: NativeId, text: &str, _: Duration, _: &Deadline) -> Result<()> {
        let handle = Handle { app: AppId(1), key: control.0.to_string().into() };
        let mut world = self.0.0.lock();
        world.log.push(format!("post {text}"));
        // `busy` stands for a control that loses the text.
        world.edit(&handle, |field| {
            if !field.is(States::BUSY) {
                field.value.get_or_insert_default().push_str(text);
            }
        });
        Ok(())
    }

    fn press(&self, _: NativeId, chords: &[Chord], _: Duration, _: &Deadline) -> Result<()> {
        self.0.0.lock().log.push(format!("post {chords:?}"));
        Ok(())
    }
}
