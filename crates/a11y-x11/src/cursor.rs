//! The agent's cursor: a ring drawn in a window that pointer input passes through.

use std::sync::OnceLock;
use std::sync::mpsc::{Receiver, Sender, channel};
use std::time::Duration;

use a11y_core::backend::{Cursor, Environment};
use a11y_core::{OnScreen, Point};
use x11rb::connection::Connection;
use x11rb::protocol::composite::{ConnectionExt as _, Redirect};
use x11rb::protocol::shape::{ConnectionExt as _, SK, SO};
use x11rb::protocol::xproto::{
    Arc, AtomEnum, ChangeGCAux, ClipOrdering, ConfigureWindowAux, ConnectionExt, CreateGCAux,
    CreateWindowAux, Pixmap, PropMode, Rectangle, StackMode, Window, WindowClass,
};
use x11rb::wrapper::ConnectionExt as _;

use crate::capture;
use crate::server::{RequestError, Server};

/// The `WM_CLASS` by which every a11y process recognises the cursor's window.
pub(crate) const CLASS: &str = "a11y-cursor\0a11y-cursor\0";
const MARKER_ATOM: &[u8] = b"_A11Y_CURSOR";
const SIZE: u16 = 40;
const VISIBLE_DURATION: Duration = Duration::from_millis(1500);
/// How long the connection stays open for the next action after the ring is hidden.
const IDLE_TIMEOUT: Duration = Duration::from_secs(10);

/// Whether any process has ever created a cursor on this X server. Creating one interns a marker
/// atom, and the server never forgets an atom.
pub(crate) fn was_ever_shown(server: &Server) -> Result<bool, RequestError> {
    Ok(server.conn.intern_atom(true, MARKER_ATOM)?.reply()?.atom != x11rb::NONE)
}

pub struct Ring {
    environment: Environment,
    points: OnceLock<Sender<Point<OnScreen>>>,
}

impl Ring {
    pub fn new(environment: Environment) -> Self {
        Self { environment, points: OnceLock::new() }
    }
}

impl Cursor for Ring {
    fn show(&self, at: Point<OnScreen>) {
        let start = || {
            let (sender, points) = channel();
            let environment = self.environment.clone();
            // Errors are ignored, because an action must not fail just because its cursor cannot be
            // shown.
            std::thread::spawn(move || {
                points.iter().for_each(|first| _ = show_points(&environment, first, &points))
            });
            sender
        };
        _ = self.points.get_or_init(start).send(at);
    }
}

/// Shows the ring at each point that arrives, and returns when none has arrived for a while.
fn show_points(
    environment: &Environment,
    first: Point<OnScreen>,
    points: &Receiver<Point<OnScreen>>,
) -> Result<(), RequestError> {
    let server = Server::connect(environment)?;
    let conn = &server.conn;
    let window = create_ring_window(&server)?;
    // Redirection makes the server keep the pixels under the ring, so that a screenshot can show
    // them in its place.
    conn.composite_query_version(0, 4)?.reply()?;
    conn.composite_redirect_subwindows(server.root, Redirect::AUTOMATIC)?.check()?;
    let mut next = Some(first);
    while let Some(at) = next {
        let radius = i32::from(SIZE / 2);
        let place = ConfigureWindowAux::new().x(at.x - radius).y(at.y - radius);
        conn.configure_window(window, &place.stack_mode(StackMode::ABOVE))?;
        conn.map_window(window)?;
        server.discard_events()?;
        next = points.recv_timeout(VISIBLE_DURATION).ok();
        if next.is_none() {
            conn.unmap_window(window)?.check()?;
            next = points.recv_timeout(IDLE_TIMEOUT).ok();
        }
    }
    Ok(())
}

fn create_ring_window(server: &Server) -> Result<Window, RequestError> {
    let Server { conn, root, .. } = server;
    let layout = capture::pixel_layout(server, conn.get_window_attributes(*root)?.reply()?.visual)?;
    let [dark, white, orange] =
        [(0x2000, 0x2000, 0x2000), (0xffff, 0xffff, 0xffff), (0xffff, 0x6000, 0)]
            .map(|colour| layout.encode(colour));
    let depth = conn.get_geometry(*root)?.reply()?.depth;
    let face = draw_discs(server, depth, dark, &[(19, white), (17, orange)])?;
    let outline = draw_discs(server, 1, 0, &[(20, 1), (12, 0), (3, 1)])?;

    conn.intern_atom(false, MARKER_ATOM)?.reply()?;
    let window = create_overlay(server, SIZE, CreateWindowAux::new().background_pixmap(face))?;
    conn.shape_mask(SO::SET, SK::BOUNDING, window, 0, 0, outline)?.check()?;
    Ok(window)
}

/// Creates a square window that no list of windows has, and that pointer input passes through.
pub(crate) fn create_overlay(
    server: &Server,
    size: u16,
    settings: CreateWindowAux,
) -> Result<Window, RequestError> {
    let Server { conn, root, atoms } = server;
    let (window, settings) = (conn.generate_id()?, settings.override_redirect(1));
    let (class, visual) = (WindowClass::INPUT_OUTPUT, x11rb::COPY_FROM_PARENT);
    conn.create_window(
        x11rb::COPY_DEPTH_FROM_PARENT,
        window,
        *root,
        0,
        0,
        size,
        size,
        0,
        class,
        visual,
        &settings,
    )?;
    conn.change_property8(
        PropMode::REPLACE,
        window,
        AtomEnum::WM_CLASS,
        AtomEnum::STRING,
        CLASS.as_bytes(),
    )?;
    // Compositors draw no shadow around a drag-and-drop window.
    let kind = [atoms._NET_WM_WINDOW_TYPE_DND];
    conn.change_property32(
        PropMode::REPLACE,
        window,
        atoms._NET_WM_WINDOW_TYPE,
        AtomEnum::ATOM,
        &kind,
    )?;
    conn.shape_rectangles(SO::SET, SK::INPUT, ClipOrdering::UNSORTED, window, 0, 0, &[])?
        .check()?;
    Ok(window)
}

/// Creates a pixmap of concentric discs, each given as a radius and a colour and drawn over the
/// previous one.
fn draw_discs(
    server: &Server,
    depth: u8,
    background: u32,
    discs: &[(u16, u32)],
) -> Result<Pixmap, RequestError> {
    let conn = &server.conn;
    let (pixmap, gc) = (conn.generate_id()?, conn.generate_id()?);
    conn.create_pixmap(depth, pixmap, server.root, SIZE, SIZE)?;
    conn.create_gc(gc, pixmap, &CreateGCAux::new().foreground(background))?;
    conn.poly_fill_rectangle(pixmap, gc, &[Rectangle { x: 0, y: 0, width: SIZE, height: SIZE }])?;
    for &(radius, colour) in discs {
        let (start, width) = ((SIZE / 2 - radius) as i16, radius * 2);
        conn.change_gc(gc, &ChangeGCAux::new().foreground(colour))?;
        let disc = Arc { x: start, y: start, width, height: width, angle1: 0, angle2: 360 * 64 };
        conn.poly_fill_arc(pixmap, gc, &[disc])?;
    }
    Ok(pixmap)
}
