//! Conversions between our pixels and a `CGImage`, which the two families of bindings declare as
//! separate types.

use a11y_core::Pixels;
use core_graphics::base::kCGImageAlphaNoneSkipLast;
use core_graphics::color_space::{CGColorSpace, kCGColorSpaceSRGB};
use core_graphics::context::CGContext;
use core_graphics::geometry::{CGPoint, CGRect, CGSize};
use foreign_types::{ForeignType, ForeignTypeRef};
use objc2_core_graphics::CGImage;

/// Creates a bitmap of red, green, blue and an unused byte, from the top row down.
fn create_context([width, height]: [usize; 2]) -> Option<CGContext> {
    // SAFETY: the name is a constant.
    let space = CGColorSpace::create_with_name(unsafe { kCGColorSpaceSRGB })?;
    (width * height > 0).then(|| {
        CGContext::create_bitmap_context(
            None,
            width,
            height,
            8,
            4 * width,
            &space,
            kCGImageAlphaNoneSkipLast,
        )
    })
}

pub(crate) fn to_pixels(image: &CGImage, size: [usize; 2]) -> Option<Pixels> {
    let (mut context, mut pixels) =
        (create_context(size)?, Pixels::filled(size[0], size[1], [0; 3]));
    // SAFETY: both types are the same C object, which outlives this borrow.
    let image = unsafe {
        core_graphics::image::CGImageRef::from_ptr(std::ptr::from_ref(image).cast_mut().cast())
    };
    context.draw_image(
        CGRect::new(&CGPoint::new(0.0, 0.0), &CGSize::new(size[0] as f64, size[1] as f64)),
        &image.to_owned(),
    );
    for (to, from) in pixels.bytes_mut().chunks_exact_mut(3).zip(context.data().chunks_exact(4)) {
        to.copy_from_slice(&from[..3]);
    }
    Some(pixels)
}

pub(crate) fn with_image<T>(pixels: &Pixels, work: impl FnOnce(&CGImage) -> T) -> Option<T> {
    let mut context = create_context([pixels.width(), pixels.height()])?;
    for (to, from) in context.data().chunks_exact_mut(4).zip(pixels.bytes().chunks_exact(3)) {
        to[..3].copy_from_slice(from);
    }
    let image = context.create_image()?;
    // SAFETY: both types are the same C object, which outlives this borrow.
    Some(work(unsafe { &*image.as_ptr().cast() }))
}
