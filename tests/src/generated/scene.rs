//! The scenes that the fixtures `generated.py` and `generated.html` are told to show.

use fastrand::Rng;
use serde_json::{Value, json};

const PEOPLE: [&str; 8] = ["Ada", "Bob", "Chen", "Dana", "Émile", "Farid", "Grace", "Hana"];
const VERBS: [&str; 4] = ["Approve", "Archive", "Assign", "Keep draft"];
const FIELDS: [&str; 6] = ["Memo", "Payee", "Amount", "Region", "Urgent", "Code"];
const OPTIONS: [&str; 4] = ["Lima", "Oslo", "Osaka", "Quito"];
const TEXTS: [&str; 9] = ["rent", "1.10", "007", "100", "1000", "Elm St #4", "ZOË", "a b", "42"];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Kind {
    /// One record's name, its fields and a button.
    Pane,
    /// A titled group with a button for each record.
    Cards,
    /// A label and a button for each record, with no container around them.
    Lines,
    List,
    /// A question about one record.
    Dialog,
}

impl Kind {
    /// `Pane` is repeated so that it comes up more often, because it has the most kinds of control.
    pub(super) const ALL: [Self; 7] =
        [Self::Pane, Self::Cards, Self::Pane, Self::Lines, Self::List, Self::Pane, Self::Dialog];
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum FieldKind {
    Text,
    Number,
    Flag,
    Choice,
}

/// How the app transforms or validates a text when it is committed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Rule {
    None,
    Upper,
    /// Any other text is rejected, and the old value is restored.
    Digits,
}

pub(super) struct Field {
    pub(super) name: &'static str,
    kind: FieldKind,
    /// Whether the model takes the value only when the focus leaves or, for a Qt toggle or choice,
    /// on the signal that only user input emits. Otherwise it takes every change.
    commits_late: bool,
    rule: Rule,
    value: String,
}

fn word(variant: impl std::fmt::Debug) -> String {
    format!("{variant:?}").to_lowercase()
}

impl Field {
    fn random(name: &'static str, rng: &mut Rng) -> Self {
        use FieldKind::*;
        let (kind, commits_late) =
            (rng.choice([Text, Text, Number, Flag, Choice]).unwrap(), rng.bool());
        let rules = [Rule::None, Rule::Upper, Rule::Digits];
        let rule = rng.choice(rules).filter(|_| kind == Text && commits_late).unwrap_or(Rule::None);
        let mut field = Self { name, kind, commits_late, rule, value: String::new() };
        field.value = if kind == Text { "1".to_owned() } else { field.random_value(rng) };
        field
    }

    pub(super) fn selector(&self) -> String {
        let role = ["textbox", "spinbutton", "checkbox", "combobox"][self.kind as usize];
        format!("{role} '{}'", self.name)
    }

    pub(super) fn random_value(&self, rng: &mut Rng) -> String {
        match self.kind {
            FieldKind::Text => rng.choice(TEXTS).unwrap().to_owned(),
            FieldKind::Number => rng.u32(..1000).to_string(),
            FieldKind::Flag => rng.bool().to_string(),
            FieldKind::Choice => rng.choice(OPTIONS).unwrap().to_owned(),
        }
    }

    pub(super) fn accepts(&self, value: &str) -> bool {
        match self.rule {
            Rule::None => true,
            Rule::Upper => value.to_uppercase() == value,
            Rule::Digits => value.bytes().all(|byte| byte.is_ascii_digit()),
        }
    }

    fn to_json(&self) -> Value {
        let commit = if self.commits_late { "leave" } else { "change" };
        json!({"name": self.name, "kind": word(self.kind), "commit": commit, "rule": word(self.rule), "value": self.value, "options": OPTIONS})
    }
}

pub(super) struct Scene {
    pub(super) kind: Kind,
    pub(super) records: Vec<String>,
    pub(super) verb: &'static str,
    pub(super) fields: Vec<Field>,
}

impl Scene {
    pub(super) fn random(kind: Kind, rng: &mut Rng) -> Self {
        let mut scene = Self {
            kind,
            records: Vec::new(),
            verb: rng.choice(VERBS).unwrap(),
            fields: Vec::new(),
        };
        for _ in 0..if matches!(kind, Kind::Pane | Kind::Dialog) { 1 } else { rng.usize(2..=6) } {
            scene.records.push(scene.new_record(rng));
        }
        if kind == Kind::Pane {
            let count = rng.usize(2..=FIELDS.len());
            scene.fields = FIELDS[..count].iter().map(|name| Field::random(name, rng)).collect();
        }
        scene
    }

    fn new_record(&self, rng: &mut Rng) -> String {
        let random = || match rng.u8(..3) {
            0 => format!("Ticket {}", rng.u32(1..30)),
            1 => format!("INV-{}", rng.u32(100..200)),
            _ => format!("Refund for {}", rng.choice(PEOPLE).unwrap()),
        };
        std::iter::repeat_with(random).find(|name| !self.records.contains(name)).unwrap()
    }

    /// Changes the scene, as an app might do on its own.
    pub(super) fn change(&mut self, rng: &mut Rng) {
        let (new, count) = (self.new_record(rng), self.records.len());
        match rng.u8(..7) {
            0 => self.verb = rng.choice(VERBS).unwrap(),
            1 => self.records.reverse(),
            2 => self.records.rotate_left(1),
            3 if count > 2 => _ = self.records.remove(rng.usize(..count)),
            4 if (2..7).contains(&count) => self.records.insert(0, new),
            5 => {
                self.records.insert(0, new);
                self.records.pop();
            }
            _ => self.records[rng.usize(..count)] = new,
        }
    }

    pub(super) fn to_json(&self, title: &str, rebuild: bool) -> Value {
        let fields: Vec<_> = self.fields.iter().map(Field::to_json).collect();
        json!({"kind": word(self.kind), "records": self.records, "verb": self.verb, "fields": fields, "title": title, "rebuild": rebuild})
    }
}
