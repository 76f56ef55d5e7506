use a11y_core::Tree;
use a11y_core::diff::{Change, DiffInput, diff};
use a11y_core::identity::identify;
use a11y_core::keys::parse_chords;
use a11y_core::outline::{Entry, Options, Outline, Pattern};
use a11y_core::range::Span;
use a11y_core::selector::{Selector, as_step, chain, stable_selector, substitute};
use a11y_core::text::{occurrences, quote, slice_chars};
use a11y_fake::Fake;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::ByIndex;

/// Generates outlines with few distinct names, so that identical elements are common.
fn outline() -> impl Strategy<Value = String> {
    let role =
        prop::sample::select(&["group", "button", "text", "textbox", "listitem", "generic"][..]);
    let states = prop::sample::select(&["", "", " offscreen", " disabled", " hidden"][..]);
    prop::collection::vec((1..5usize, role, "[abc]{0,2}", states), 0..60).prop_map(|lines| {
        let line = |(depth, role, name, states): (usize, _, _, _)| {
            format!("{:depth$}{role} \"{name}\"{states}\n", "")
        };
        format!("window \"W\"\n{}", lines.into_iter().map(line).collect::<String>())
    })
}

fn size(tree: &Tree, id: usize) -> usize {
    tree.subtree(id).len()
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(11), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn a_stable_selector_matches_its_element_alone(outline in outline()) {
        let fake = Fake::new(&outline);
        let mut view = fake.view();
        for id in view.tree.ids() {
            let selector: Selector = stable_selector(id, &mut view, &fake).unwrap().parse().unwrap();
            prop_assert_eq!(selector.matches(&mut view, &fake).unwrap(), [id]);
        }
    }

    #[test]
    fn a_tree_shows_any_of_its_own_lines_and_no_other(outline in outline(), kept in any::<u64>()) {
        let fake = Fake::new(&outline);
        let (mut view, printed) = (fake.view(), crate::print(&outline));
        let mut check = |lines: &str| {
            let (pattern, all) = (Pattern::parse(lines, &|text| Ok(text.into())).unwrap(), view.tree.ids());
            pattern.check(&mut view.tree, all, &fake).unwrap().map(|miss| miss.line)
        };
        let some = printed.lines().enumerate().filter(|(at, _)| *at == 0 || kept >> (at % 64) & 1 == 1);
        prop_assert_eq!(check(&printed), None);
        prop_assert_eq!(check(&some.map(|(_, line)| format!("{}\n", line.trim())).collect::<String>()), None);
        prop_assert_eq!(check(&format!("{printed}\n  link \"x\"")), Some("link \"x\"".into()));
    }

    #[test]
    fn text_that_is_put_into_a_selector_stays_text(text in "[a\"'\\\\/\\]\\[),*.|$ ]{0,8}[a-z]") {
        let name = format!("x{text}");
        let fake = Fake::new(&format!("window\n  button {}\n  button \"x\"\n  link \"x\"", quote(&name)));
        let mut view = fake.view();
        for template in ["button \"x@\"", "button 'x@'", "[name=x@]", "[name=/^x@$/]"] {
            let filled = substitute(template, |part, write| Ok(part.replace('@', &write(&text)))).unwrap();
            prop_assert_eq!(filled.parse::<Selector>().unwrap().matches(&mut view, &fake).unwrap(), [1], "{}", filled);
        }
    }

    #[test]
    fn a_range_reads_back_as_it_prints(top in 0..2_000_000usize, height in 1..99usize, columns in prop::option::of((0..17_000usize, 1..99usize))) {
        let span = Span { rows: top..top + height, columns: columns.map(|(left, width)| left..left + width) };
        for text in [span.to_string(), format!(" {} ", span.to_string().to_lowercase().replace(':', " : "))] {
            prop_assert_eq!(&text.parse::<Span>().unwrap(), &span);
        }
    }

    #[test]
    fn a_range_is_refused_or_not_empty(text in "([-:$ AZé0]|[0-9]{1,22}){0,7}") {
        if let Ok(span) = text.parse::<Span>() {
            prop_assert!(!span.rows.is_empty() && span.columns.is_none_or(|columns| !columns.is_empty()));
        }
    }

    #[test]
    fn an_occurrence_is_where_it_is_said_to_be(text in "[aÄä😀 .*\n]{0,30}", wanted in "[aÄ😀 .*]{0,3}") {
        let plain = |text: &str| text.to_lowercase().split_whitespace().collect::<Vec<_>>().join(" ");
        let places = occurrences(&text, &wanted);
        prop_assert_eq!(places.is_empty(), plain(&wanted).is_empty() || !plain(&text).contains(&plain(&wanted)));
        for place in places {
            prop_assert_eq!(plain(slice_chars(&text, place)), plain(&wanted));
        }
    }

    #[test]
    fn parsers_never_panic(text in r#"([\[\]():,>*"'\\/=+ é😀“]|button|nth|has|name|u00e9|ud83d|Ctrl|[0-9]){0,16}"#) {
        if let Err(error) = text.parse::<Selector>() {
            prop_assert!(error.message().contains("column"));
        }
        if let Ok(chords) = parse_chords(&text) {
            prop_assert!(!chords.is_empty());
        }
    }

    #[test]
    fn any_name_prints_on_one_line_and_selects_its_element(name in "x\\PC{0,8}[\\x00-\\x1f\u{85}\u{2028}\"\\\\]{0,3}y") {
        let quoted = quote(&name);
        prop_assert_eq!(serde_json::from_str::<String>(&quoted).unwrap(), name);
        let breaks_lines = quoted.contains(|c: char| c.is_control() || c == '\u{2028}');
        prop_assert!(!breaks_lines);
        let fake = Fake::new(&format!("window\n button \"z\"\n button {quoted}"));
        let selector: Selector = format!("button {quoted}").parse().unwrap();
        prop_assert_eq!(selector.matches(&mut fake.view(), &fake).unwrap(), [2]);
    }

    #[test]
    fn an_outline_keeps_to_its_budget_and_accounts_for_everything(text in outline(), budget in 200..1500usize) {
        let fake = Fake::new(&text);
        let mut view = fake.view();
        let outline = Outline::new(&mut view, &[0], &Options { budget, ..Options::default() }, &fake).unwrap();
        let tree = &view.tree;
        prop_assert!(outline.lines(tree, &mut ByIndex).join("\n").len() <= budget);
        let accounted = |(_, entry): &(usize, Entry)| match entry {
            Entry::Fold { parent, items } => {
                tree.items(*parent).filter(|item| items.contains(&item.0)).map(|item| size(tree, item.1)).sum()
            }
            Entry::Element(_) => 1,
            Entry::Unread(_) => 0,
        };
        prop_assert_eq!(outline.entries.iter().map(accounted).sum::<usize>(), tree.ids().len());
    }

    #[test]
    fn a_diff_accounts_for_every_element(before in outline(), after in outline()) {
        let (old, new) = (Fake::new(&before).view().tree, Fake::new(&after).view().tree);
        let (old_ids, new_ids) = (identify(&old), identify(&new));
        let (before, after) = (DiffInput { tree: &old, identities: &old_ids }, DiffInput { tree: &new, identities: &new_ids });
        prop_assert_eq!(diff(before, before).changes, []);
        let found = diff(before, after);
        let (mut added, mut removed) = (0, 0);
        for change in found.changes {
            match change {
                Change::Added(id) => added += size(&new, id),
                Change::Removed(id) => removed += size(&old, id),
                Change::Modified { .. } => {}
            }
        }
        let kept: std::collections::BTreeSet<_> = found.old_to_new.iter().flatten().collect();
        prop_assert_eq!((kept.len() + removed, kept.len() + added), (old.ids().len(), new.ids().len()));
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(11), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn a_chain_matches_what_its_last_selector_matches_inside_the_one_before(
        outline in outline(),
        parts in prop::collection::vec(prop::sample::select(&["group", "button, text", "'a'", "*", "[disabled], listitem 'b'"][..]), 2),
        index in -3..3isize,
    ) {
        let fake = Fake::new(&outline);
        let mut view = fake.view();
        let mut find = |selector: &str| selector.parse::<Selector>().unwrap().matches(&mut view, &fake).unwrap();
        let both = chain(&as_step(parts[0]), parts[1]);
        let (outer, mut inner, found) = (find(parts[0]), find(parts[1]), find(&both));
        let picked = find(&format!("{both}:index({index})"));
        inner.retain(|&id| view.tree.ancestors(id).skip(1).any(|around| outer.contains(&around)));
        prop_assert_eq!(&found, &inner);
        let position = if index < 0 { inner.len().checked_add_signed(index) } else { Some(index.unsigned_abs()) };
        prop_assert_eq!(picked.first(), position.and_then(|position| inner.get(position)));
    }
}
