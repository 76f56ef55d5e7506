//! Assembles the two Java classes that we need, so that building a11y takes no Java compiler:
//!
//! ```java
//! public class A11yProvider extends javax.accessibility.AccessibilityProvider {
//!     public String getName() { return "java.lang.Object"; }
//!     public void activate() {
//!         try { new org.GNOME.Accessibility.AtkWrapper(); } catch (Throwable ignored) {}
//!     }
//! }
//!
//! public class AtkWrapper$1 implements javax.management.NotificationListener {
//!     public void handleNotification(Notification notification, Object handback) {}
//! }
//! ```
//!
//! The format is in chapter 4 of the Java Virtual Machine Specification.

pub(super) const PROVIDER: &str = "A11yProvider";
/// A runtime that does not find the provider makes an instance of the class with this name.
pub(super) const PROVIDER_NAME: &str = "java.lang.Object";

pub(super) const LISTENER: &str = "org/GNOME/Accessibility/AtkWrapper$1";

/// The last version that needs no stack maps.
const VERSION: u16 = 49;
const PUBLIC: u16 = 0x01;
const SUPER: u16 = 0x20;

// The tags of constants.
const UTF8: u8 = 1;
const CLASS: u8 = 7;
const STRING: u8 = 8;
const METHOD: u8 = 10;
const NAME_AND_TYPE: u8 = 12;

// Instructions.
const LDC_W: u8 = 0x13;
const ALOAD_0: u8 = 0x2a;
const ARETURN: u8 = 0xb0;
const RETURN: u8 = 0xb1;
const INVOKESPECIAL: u8 = 0xb7;
const NEW: u8 = 0xbb;

fn words(numbers: &[u16]) -> Vec<u8> {
    numbers.iter().flat_map(|number| number.to_be_bytes()).collect()
}

/// `bytes`, after their length in four bytes.
fn sized(bytes: &[u8]) -> Vec<u8> {
    [&(bytes.len() as u32).to_be_bytes(), bytes].concat()
}

fn instruction(code: u8, constant: u16) -> Vec<u8> {
    [vec![code], words(&[constant])].concat()
}

/// The constant pool. Each method returns the number of the constant that it has added.
#[derive(Default)]
struct Constants(Vec<Vec<u8>>);

impl Constants {
    fn add(&mut self, tag: u8, contents: Vec<u8>) -> u16 {
        self.0.push([vec![tag], contents].concat());
        self.0.len() as u16
    }

    fn text(&mut self, text: &str) -> u16 {
        self.add(UTF8, [&words(&[text.len() as u16]), text.as_bytes()].concat())
    }

    fn named(&mut self, tag: u8, name: &str) -> u16 {
        let name = self.text(name);
        self.add(tag, words(&[name]))
    }

    fn constructor(&mut self, class: u16) -> u16 {
        let parts = words(&[self.text("<init>"), self.text("()V")]);
        let signature = self.add(NAME_AND_TYPE, parts);
        self.add(METHOD, words(&[class, signature]))
    }
}

/// A handler is the range of code that it covers, where it starts, and the class that it catches.
fn method(
    pool: &mut Constants,
    name: &str,
    kind: &str,
    code: &[u8],
    handlers: &[[u16; 4]],
) -> Vec<u8> {
    let (stack_size, locals, attributes) = (1, 3, 0);
    let body = [
        words(&[stack_size, locals]),
        sized(code),
        words(&[handlers.len() as u16]),
        words(handlers.as_flattened()),
        words(&[attributes]),
    ];
    let head = [PUBLIC, pool.text(name), pool.text(kind), 1, pool.text("Code")];
    [words(&head), sized(&body.concat())].concat()
}

/// A class with a constructor that does nothing, and `methods`.
fn class(
    mut pool: Constants,
    name: &str,
    base: &str,
    interfaces: &[&str],
    mut methods: Vec<Vec<u8>>,
) -> Vec<u8> {
    let [this, base] = [name, base].map(|name| pool.named(CLASS, name));
    let interfaces: Vec<_> = interfaces.iter().map(|name| pool.named(CLASS, name)).collect();
    let construct =
        [vec![ALOAD_0], instruction(INVOKESPECIAL, pool.constructor(base)), vec![RETURN]];
    methods.push(method(&mut pool, "<init>", "()V", &construct.concat(), &[]));
    let (fields, attributes) = (0, 0);
    [
        words(&[0xcafe, 0xbabe, 0, VERSION, pool.0.len() as u16 + 1]),
        pool.0.concat(),
        words(&[PUBLIC | SUPER, this, base, interfaces.len() as u16]),
        words(&interfaces),
        words(&[fields, methods.len() as u16]),
        methods.concat(),
        words(&[attributes]),
    ]
    .concat()
}

pub(super) fn provider_class() -> Vec<u8> {
    let mut pool = Constants::default();
    let get_name = [instruction(LDC_W, pool.named(STRING, PROVIDER_NAME)), vec![ARETURN]];
    let wrapper = pool.named(CLASS, "org/GNOME/Accessibility/AtkWrapper");
    let attempt =
        [instruction(NEW, wrapper), instruction(INVOKESPECIAL, pool.constructor(wrapper))].concat();
    let (end, anything) = (attempt.len() as u16, 0);
    let activate = [attempt, vec![RETURN, RETURN]];
    let methods = vec![
        method(&mut pool, "getName", "()Ljava/lang/String;", &get_name.concat(), &[]),
        method(&mut pool, "activate", "()V", &activate.concat(), &[[0, end, end + 1, anything]]),
    ];
    class(pool, PROVIDER, "javax/accessibility/AccessibilityProvider", &[], methods)
}

pub(super) fn listener_class() -> Vec<u8> {
    let mut pool = Constants::default();
    let kind = "(Ljavax/management/Notification;Ljava/lang/Object;)V";
    let methods = vec![method(&mut pool, "handleNotification", kind, &[RETURN], &[])];
    class(pool, LISTENER, "java/lang/Object", &["javax/management/NotificationListener"], methods)
}
