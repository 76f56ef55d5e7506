use a11y_core::{InPicture, OnScreen, Point, Projection, Rect};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

fn rect<Space: Copy + std::fmt::Debug>() -> impl Strategy<Value = Rect<Space>> {
    (-40..40, -40..40, 1..60, 1..60)
        .prop_map(|(x, y, width, height)| Rect::new(x, y, width, height))
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn a_pixel_of_a_picture_is_in_the_area_that_it_shows(from in rect::<InPicture>(), to in rect::<OnScreen>(), x in 0..60, y in 0..60) {
        let (projection, point) = (Projection { from, to }, Point::new(from.x + x % from.width, from.y + y % from.height));
        prop_assert!(to.contains(projection.point(point)));
        prop_assert_eq!(projection.rect(from), to);
        if to.width >= from.width && to.height >= from.height {
            prop_assert_eq!(projection.inverse().point(projection.point(point)), point);
        }
    }

    #[test]
    fn what_is_left_uncovered_holds_each_such_point_once(own in rect::<OnScreen>(), cover in rect(), x in -40..100, y in -40..100) {
        let point = Point::new(x, y);
        let holders = own.subtract(cover).iter().filter(|part| part.contains(point)).count();
        prop_assert_eq!(holders, usize::from(own.contains(point) && !cover.contains(point)));
    }

    #[test]
    fn a_region_is_read_as_bounds_print_and_nothing_panics(own in rect::<OnScreen>(), junk in "[-0-9,\\[\\]( at=]{0,30}") {
        for text in [format!("{own}"), format!(" at={own}"), format!("[{}]", own.to_string().replace(',', ", "))] {
            prop_assert_eq!(text.parse().ok(), Some(own));
        }
        prop_assert!(!junk.parse().is_ok_and(Rect::<OnScreen>::is_empty));
    }
}
