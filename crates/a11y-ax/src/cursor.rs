//! The agent's cursor.

use a11y_core::backend::Cursor;
use a11y_core::{OnScreen, Point};

use crate::Mac;

impl Cursor for Mac {
    fn show(&self, at: Point<OnScreen>) {
        self.host.show_cursor(self.host.scale_factor().point_to_points(at));
    }
}
