//! Our Java classes. Their sources are in this crate's `java` folder, and they are kept there compiled
//! too, so that building a11y takes no Java compiler. A test compares the two.

pub(super) const PACKAGE: &str = "org/GNOME/Accessibility";
pub(super) const PROVIDER: &str = "org.GNOME.Accessibility.A11yProvider";
/// A runtime that does not find the provider makes an instance of the class with this name.
pub(super) const PROVIDER_NAME: &str = "java.lang.Object";

/// A file's name in the package's folder, and its contents.
type ClassFile = (&'static str, &'static [u8]);

macro_rules! class_file {
    ($name:literal) => {
        ($name, include_bytes!(concat!("../../java/classes/", $name)))
    };
}

pub(super) const GC_LISTENER: ClassFile = class_file!("AtkWrapper$1.class");

pub(super) const CLASSES: [ClassFile; 7] = [
    class_file!("Children.class"),
    class_file!("Renderers.class"),
    class_file!("StandIn.class"),
    class_file!("StandIn$Context.class"),
    class_file!("StandIn$Keeper.class"),
    // Under its own name it would hide the wrapper's class, which it needs. The provider loads it.
    class_file!("AtkObject.patch"),
    class_file!("A11yProvider.class"),
];
