//! Reads the screen's pixels and the stacking order of its windows.

use a11y_core::backend::{Audience, NativeWindow};
use a11y_core::{Code, Error, InPicture, OnScreen, Pixels, Rect};
use x11rb::connection::Connection;
use x11rb::image::{BitsPerPixel, Image, ImageOrder, PixelLayout};
use x11rb::protocol::xproto::{
    AtomEnum, ConnectionExt, Drawable, MapState, Visualid, Window, WindowClass,
};

use crate::cursor;
use crate::server::{Fault, Server};

/// Returns the visible ones among `windows`, from back to front.
pub(crate) fn stack(
    server: &Server,
    windows: Vec<NativeWindow>,
) -> Result<Vec<NativeWindow>, Fault> {
    let Server { x, root, .. } = server;
    let order = x.query_tree(*root)?.reply()?.children;
    let mut tops: Vec<_> = windows.iter().map(|window| crate::window(window.id)).collect();
    let states: Vec<_> = tops.iter().map(|&window| x.get_window_attributes(window)).collect();
    // A window manager reparents each window into frames of its own, so climb to the ancestor that
    // is a child of the root.
    loop {
        let inner = tops.iter_mut().filter(|top| **top != x11rb::NONE && !order.contains(top));
        let asked: Vec<_> = inner.map(|top| (x.query_tree(*top), top)).collect();
        if asked.is_empty() {
            break;
        }
        for (tree, top) in asked {
            *top = tree?.reply_unchecked()?.map_or(x11rb::NONE, |tree| tree.parent);
        }
    }
    let mut shown = Vec::new();
    for ((window, top), state) in windows.into_iter().zip(tops).zip(states) {
        let is_shown =
            state?.reply_unchecked()?.is_some_and(|is| is.map_state == MapState::VIEWABLE);
        let level = order.iter().position(|&other| other == top);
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
) -> Result<Pixels, Fault> {
    let whole = || read(server, server.root, None, area.within(Rect::new(0, 0, 0, 0)));
    if audience == Audience::Person {
        return whole();
    }
    // The agent's cursor may appear, vanish or move during the capture, and it may belong to
    // another process. So check for it both before and after.
    if !cursor::has_been_shown(server)? {
        let pixels = whole()?;
        if !cursor::has_been_shown(server)? {
            return Ok(pixels);
        }
    }
    let before = tops(server)?;
    let mut pixels = whole()?;
    let after = tops(server)?;
    for cursor in before.iter().chain(&after).filter(|top| top.is_cursor) {
        let Some(hidden) = cursor.bounds.intersection(area) else { continue };
        let place = hidden.within(area);
        // The desktop background has no window to read pixels from. The cursor is round, so the
        // corner of its box shows the colour behind it.
        let corner = pixels.row(place.y as usize)[place.x as usize];
        pixels.paste(
            &Pixels::filled(place.width as usize, place.height as usize, corner),
            place.x,
            place.y,
        );
        for top in after.iter().filter(|top| !top.is_cursor) {
            let Some(part) = top.bounds.intersection(hidden) else { continue };
            if let Ok(own) = read(server, top.window, None, part.within(top.bounds)) {
                pixels.paste(&own, part.x - area.x, part.y - area.y);
            }
        }
    }
    Ok(pixels)
}

struct Top {
    window: Window,
    bounds: Rect<OnScreen>,
    is_cursor: bool,
}

/// Lists the visible children of the root window, from back to front.
fn tops(server: &Server) -> Result<Vec<Top>, Fault> {
    let x = &server.x;
    let ask = |window| {
        let class = server.property(window, AtomEnum::WM_CLASS)?;
        Ok((window, x.get_window_attributes(window)?, x.get_geometry(window)?, class))
    };
    let children = x.query_tree(server.root)?.reply()?.children;
    let asked = children.into_iter().map(ask).collect::<Result<Vec<_>, Fault>>()?;
    let mut tops = Vec::new();
    for (window, state, size, class) in asked {
        if let (Some(is), Some(size)) = (state.reply_unchecked()?, size.reply_unchecked()?)
            && is.map_state == MapState::VIEWABLE
            && is.class == WindowClass::INPUT_OUTPUT
        {
            let [x, y] = [size.x, size.y].map(|at| i32::from(at) + i32::from(size.border_width));
            let bounds = Rect::new(x, y, size.width.into(), size.height.into());
            tops.push(Top { window, bounds, is_cursor: class.text()? == cursor::CLASS });
        }
    }
    Ok(tops)
}

pub(crate) fn layout(server: &Server, visual: Visualid) -> Result<PixelLayout, Error> {
    let depths = server.x.setup().roots.iter().flat_map(|screen| &screen.allowed_depths);
    let visual = depths.flat_map(|depth| &depth.visuals).find(|kind| kind.visual_id == visual);
    visual.and_then(|visual| PixelLayout::from_visual_type(*visual).ok()).ok_or_else(|| {
        Error::new(Code::Unsupported, "the display is not in true colour")
            .with_hint("start the X server with a depth of 24")
    })
}

/// Reads `area` of a window or a pixmap. The caller must give `visual` for a pixmap, because the
/// server reports none for it.
pub(crate) fn read(
    server: &Server,
    drawable: Drawable,
    visual: Option<Visualid>,
    area: Rect<InPicture>,
) -> Result<Pixels, Fault> {
    let (x, y) = (area.x as i16, area.y as i16);
    let (width, height) = (area.width as u16, area.height as u16);
    let (image, own_visual) = Image::get(&server.x, drawable, x, y, width, height)?;
    let layout = layout(server, visual.unwrap_or(own_visual))?;
    let mut pixels = Pixels::filled(width.into(), height.into(), [0; 3]);
    let colours = pixels.bytes_mut().as_chunks_mut::<3>().0.iter_mut();
    let is_usual = (image.bits_per_pixel(), image.byte_order())
        == (BitsPerPixel::B32, ImageOrder::LsbFirst)
        && layout.encode((0xff00, 0x8000, 0x0100)) == 0xff_80_01;
    if is_usual {
        for (colour, &[blue, green, red, _]) in colours.zip(image.data().as_chunks().0) {
            *colour = [red, green, blue];
        }
    } else {
        let places = (0..height).flat_map(|y| (0..width).map(move |x| (x, y)));
        for (colour, (x, y)) in colours.zip(places) {
            *colour = <[u16; 3]>::from(layout.decode(image.get_pixel(x, y)))
                .map(|part| (part >> 8) as u8);
        }
    }
    Ok(pixels)
}
