package org.GNOME.Accessibility;

/** Only for the compiler. At run time, this is the wrapper's own AtkObject. */
public class Unpatched {}
