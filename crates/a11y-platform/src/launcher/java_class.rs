//! Assembles the two Java classes that we need, so that building a11y takes no Java compiler:
//!
//! ```java
//! public class A11yProvider extends AccessibilityProvider implements PropertyChangeListener {
//!     public PropertyChangeListener inner;
//!     public Object last;
//!
//!     public String getName() { return "java.lang.Object"; }
//!     public void activate() {
//!         try {
//!             new AtkWrapper();
//!             inner = AtkWrapper.propertyChangeListener;
//!             AtkWrapper.propertyChangeListener = this;
//!         } catch (Throwable ignored) {}
//!     }
//!     public void propertyChange(PropertyChangeEvent event) {
//!         if (event != last) { last = event; inner.propertyChange(event); }
//!     }
//! }
//!
//! public class AtkWrapper$1 implements NotificationListener {
//!     public void handleNotification(Notification notification, Object handback) {}
//! }
//! ```
//!
//! Both are in the wrapper's package. The wrapper adds its listener to a table's renderer once for
//! every cell, and without our filter it reports each change of the renderer that many times.
//!
//! The format is in chapter 4 of the Java Virtual Machine Specification.

pub(super) const PROVIDER: &str = "org/GNOME/Accessibility/A11yProvider";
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
const FIELD: u8 = 9;
const METHOD: u8 = 10;
const INTERFACE_METHOD: u8 = 11;
const NAME_AND_TYPE: u8 = 12;

// Instructions.
const LDC_W: u8 = 0x13;
const ALOAD_0: u8 = 0x2a;
const ALOAD_1: u8 = 0x2b;
const IF_ACMPEQ: u8 = 0xa5;
const ARETURN: u8 = 0xb0;
const RETURN: u8 = 0xb1;
const GETSTATIC: u8 = 0xb2;
const PUTSTATIC: u8 = 0xb3;
const GETFIELD: u8 = 0xb4;
const PUTFIELD: u8 = 0xb5;
const INVOKESPECIAL: u8 = 0xb7;
const INVOKEINTERFACE: u8 = 0xb9;
const NEW: u8 = 0xbb;

fn words(numbers: &[u16]) -> Vec<u8> {
    numbers.iter().flat_map(|number| number.to_be_bytes()).collect()
}

/// `bytes`, after their length in four bytes.
fn sized(bytes: &[u8]) -> Vec<u8> {
    [&(bytes.len() as u32).to_be_bytes(), bytes].concat()
}

fn instruction(code: u8, operand: u16) -> Vec<u8> {
    [vec![code], words(&[operand])].concat()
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

    /// A field or a method of a class.
    fn member(&mut self, tag: u8, class: &str, name: &str, kind: &str) -> u16 {
        let parts = words(&[self.text(name), self.text(kind)]);
        let parts = words(&[self.named(CLASS, class), self.add(NAME_AND_TYPE, parts)]);
        self.add(tag, parts)
    }

    fn call_constructor(&mut self, class: &str) -> Vec<u8> {
        instruction(INVOKESPECIAL, self.member(METHOD, class, "<init>", "()V"))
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
    let (stack_size, locals, attributes) = (2, 3, 0);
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

/// A class with one interface, and with a constructor that does nothing besides `methods`. A field is
/// given by its name and its type.
fn class(
    mut pool: Constants,
    [name, base, interface]: [&str; 3],
    fields: &[[&str; 2]],
    mut methods: Vec<Vec<u8>>,
) -> Vec<u8> {
    let construct = [vec![ALOAD_0], pool.call_constructor(base), vec![RETURN]];
    methods.push(method(&mut pool, "<init>", "()V", &construct.concat(), &[]));
    let [this, base, interface] = [name, base, interface].map(|name| pool.named(CLASS, name));
    let attributes = 0;
    let field =
        |[name, kind]: &[&str; 2]| words(&[PUBLIC, pool.text(name), pool.text(kind), attributes]);
    let fields: Vec<_> = fields.iter().map(field).collect();
    [
        words(&[0xcafe, 0xbabe, 0, VERSION, pool.0.len() as u16 + 1]),
        pool.0.concat(),
        words(&[PUBLIC | SUPER, this, base, 1, interface, fields.len() as u16]),
        fields.concat(),
        words(&[methods.len() as u16]),
        methods.concat(),
        words(&[attributes]),
    ]
    .concat()
}

pub(super) fn provider_class() -> Vec<u8> {
    const WRAPPER: &str = "org/GNOME/Accessibility/AtkWrapper";
    const INTERFACE: &str = "java/beans/PropertyChangeListener";
    const ON_CHANGE: &str = "(Ljava/beans/PropertyChangeEvent;)V";
    let (mut pool, listener) = (Constants::default(), format!("L{INTERFACE};"));
    let fields = [["inner", &listener], ["last", "Ljava/lang/Object;"]];
    let [inner, last] = fields.map(|[name, kind]| pool.member(FIELD, PROVIDER, name, kind));
    let shared = pool.member(FIELD, WRAPPER, "propertyChangeListener", &listener);

    let get_name = [instruction(LDC_W, pool.named(STRING, PROVIDER_NAME)), vec![ARETURN]].concat();

    let attempt = [
        instruction(NEW, pool.named(CLASS, WRAPPER)),
        pool.call_constructor(WRAPPER),
        vec![ALOAD_0],
        instruction(GETSTATIC, shared),
        instruction(PUTFIELD, inner),
        vec![ALOAD_0],
        instruction(PUTSTATIC, shared),
    ]
    .concat();
    let (end, anything) = (attempt.len() as u16, 0);
    let activate = [attempt, vec![RETURN, RETURN]].concat();

    let (branch_size, argument_count) = (3, 2);
    let pass_on = [
        vec![ALOAD_0, ALOAD_1],
        instruction(PUTFIELD, last),
        vec![ALOAD_0],
        instruction(GETFIELD, inner),
        vec![ALOAD_1],
        instruction(
            INVOKEINTERFACE,
            pool.member(INTERFACE_METHOD, INTERFACE, "propertyChange", ON_CHANGE),
        ),
        vec![argument_count, 0],
    ]
    .concat();
    let skip = instruction(IF_ACMPEQ, branch_size + pass_on.len() as u16);
    let filter = [vec![ALOAD_1, ALOAD_0], instruction(GETFIELD, last), skip, pass_on, vec![RETURN]];

    let methods = vec![
        method(&mut pool, "getName", "()Ljava/lang/String;", &get_name, &[]),
        method(&mut pool, "activate", "()V", &activate, &[[0, end, end + 1, anything]]),
        method(&mut pool, "propertyChange", ON_CHANGE, &filter.concat(), &[]),
    ];
    class(
        pool,
        [PROVIDER, "javax/accessibility/AccessibilityProvider", INTERFACE],
        &fields,
        methods,
    )
}

pub(super) fn listener_class() -> Vec<u8> {
    let mut pool = Constants::default();
    let kind = "(Ljavax/management/Notification;Ljava/lang/Object;)V";
    let methods = vec![method(&mut pool, "handleNotification", kind, &[RETURN], &[])];
    class(
        pool,
        [LISTENER, "java/lang/Object", "javax/management/NotificationListener"],
        &[],
        methods,
    )
}
