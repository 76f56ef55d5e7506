//! Reads the screen's pixels and the stacking order of its windows.

use a11y_core::backend::{Audience, NativeWindow};
use a11y_core::{Code, Error, InPicture, OnScreen, Pixels, Rect};
use x11rb::connection::Connection;
use x11rb::image::{BitsPerPixel, Image, ImageOrder, PixelLayout};
use x11rb::protocol::xproto::{
    AtomEnum, ConnectionExt, Drawable, MapState, Visualid, Window, WindowClass,
};

use crate::cursor;
use crate::server::{RequestError, Server};

/// Returns the visible ones among `windows`, from back to front.
pub(crate) fn stacking_order(
    server: &Server,
    windows: Vec<NativeWindow>,
) -> Result<Vec<NativeWindow>, RequestError> {
    let Server { conn, root, .. } = server;
    let order = conn.query_tree(*root)?.reply()?.children;
    let mut top_levels: Vec<_> = windows.iter().map(|window| crate::window_id(window.id)).collect();
    let states: Vec<_> =
        top_levels.iter().map(|&window| conn.get_window_attributes(window)).collect();
    // A window manager reparents each window into frames of its own, so climb to the ancestor that
    // is a child of the root.
    loop {
        let inner = top_levels
            .iter_mut()
            .filter(|top_level| **top_level != x11rb::NONE && !order.contains(top_level));
        let pending: Vec<_> =
            inner.map(|top_level| (conn.query_tree(*top_level), top_level)).collect();
        if pending.is_empty() {
            break;
        }
        for (tree, top_level) in pending {
            *top_level = tree?.reply_unchecked()?.map_or(x11rb::NONE, |tree| tree.parent);
        }
    }
    let mut shown = Vec::new();
    for ((window, top_level), state) in windows.into_iter().zip(top_levels).zip(states) {
        let is_shown = state?
            .reply_unchecked()?
            .is_some_and(|attributes| attributes.map_state == MapState::VIEWABLE);
        let level = order.iter().position(|&other| other == top_level);
        shown.extend(level.filter(|_| is_shown && !window.minimized).map(|level| (level, window)));
    }
    shown.sort_by_key(|(level, _)| *level);
    Ok(shown.into_iter().map(|(_, window)| window).collect())
}

/// Captures `area`. The agent's cursor is painted out unless the picture is for a person.
pub(crate) fn screen(
    server: &Server,
    area: Rect<OnScreen>,
    audience: Audience,
) -> Result<Pixels, RequestError> {
    let read_area =
        || read_drawable(server, server.root, None, area.relative_to(Rect::new(0, 0, 0, 0)));
    if audience == Audience::Person {
        return read_area();
    }
    // The agent's cursor may appear, vanish or move during the capture, and it may belong to
    // another process. So check for it both before and after.
    if !cursor::was_ever_shown(server)? {
        let pixels = read_area()?;
        if !cursor::was_ever_shown(server)? {
            return Ok(pixels);
        }
    }
    let before = list_top_levels(server)?;
    let mut pixels = read_area()?;
    let after = list_top_levels(server)?;
    for cursor in before.iter().chain(&after).filter(|top_level| top_level.is_cursor) {
        let Some(hidden) = cursor.bounds.intersection(area) else { continue };
        let place = hidden.relative_to(area);
        // The desktop background has no window to read pixels from. The cursor is round, so the
        // corner of its box shows the colour behind it.
        let corner = pixels.row(place.y as usize)[place.x as usize];
        pixels.paste(
            &Pixels::filled(place.width as usize, place.height as usize, corner),
            place.x,
            place.y,
        );
        for top_level in after.iter().filter(|top_level| !top_level.is_cursor) {
            let Some(part) = top_level.bounds.intersection(hidden) else { continue };
            if let Ok(underneath) =
                read_drawable(server, top_level.window, None, part.relative_to(top_level.bounds))
            {
                pixels.paste(&underneath, part.x - area.x, part.y - area.y);
            }
        }
    }
    Ok(pixels)
}

struct TopLevel {
    window: Window,
    bounds: Rect<OnScreen>,
    is_cursor: bool,
}

/// Lists the visible children of the root window, from back to front.
fn list_top_levels(server: &Server) -> Result<Vec<TopLevel>, RequestError> {
    let conn = &server.conn;
    let send_requests = |window| {
        let class = server.property(window, AtomEnum::WM_CLASS)?;
        Ok((window, conn.get_window_attributes(window)?, conn.get_geometry(window)?, class))
    };
    let children = conn.query_tree(server.root)?.reply()?.children;
    let pending =
        children.into_iter().map(send_requests).collect::<Result<Vec<_>, RequestError>>()?;
    let mut top_levels = Vec::new();
    for (window, state, size, class) in pending {
        if let (Some(attributes), Some(size)) = (state.reply_unchecked()?, size.reply_unchecked()?)
            && attributes.map_state == MapState::VIEWABLE
            && attributes.class == WindowClass::INPUT_OUTPUT
        {
            let [x, y] = [size.x, size.y].map(|at| i32::from(at) + i32::from(size.border_width));
            let bounds = Rect::new(x, y, size.width.into(), size.height.into());
            top_levels.push(TopLevel { window, bounds, is_cursor: class.text()? == cursor::CLASS });
        }
    }
    Ok(top_levels)
}

pub(crate) fn pixel_layout(server: &Server, visual: Visualid) -> Result<PixelLayout, Error> {
    let depths = server.conn.setup().roots.iter().flat_map(|screen| &screen.allowed_depths);
    let visual = depths.flat_map(|depth| &depth.visuals).find(|kind| kind.visual_id == visual);
    visual.and_then(|visual| PixelLayout::from_visual_type(*visual).ok()).ok_or_else(|| {
        Error::new(Code::Unsupported, "the display is not in true colour")
            .with_hint("start the X server with a depth of 24")
    })
}

/// Reads `area` of a window or a pixmap. The caller must give `visual` for a pixmap, because the
/// server reports none for it.
pub(crate) fn read_drawable(
    server: &Server,
    drawable: Drawable,
    visual: Option<Visualid>,
    area: Rect<InPicture>,
) -> Result<Pixels, RequestError> {
    let (x, y) = (area.x as i16, area.y as i16);
    let (width, height) = (area.width as u16, area.height as u16);
    let (image, reported_visual) = Image::get(&server.conn, drawable, x, y, width, height)?;
    let layout = pixel_layout(server, visual.unwrap_or(reported_visual))?;
    let mut pixels = Pixels::filled(width.into(), height.into(), [0; 3]);
    let colours = pixels.bytes_mut().as_chunks_mut::<3>().0.iter_mut();
    let is_bgrx = (image.bits_per_pixel(), image.byte_order())
        == (BitsPerPixel::B32, ImageOrder::LsbFirst)
        && layout.encode((0xff00, 0x8000, 0x0100)) == 0xff_80_01;
    if is_bgrx {
        for (colour, &[blue, green, red, _]) in colours.zip(image.data().as_chunks().0) {
            *colour = [red, green, blue];
        }
    } else {
        let positions = (0..height).flat_map(|y| (0..width).map(move |x| (x, y)));
        for (colour, (x, y)) in colours.zip(positions) {
            *colour = <[u16; 3]>::from(layout.decode(image.get_pixel(x, y)))
                .map(|part| (part >> 8) as u8);
        }
    }
    Ok(pixels)
}
