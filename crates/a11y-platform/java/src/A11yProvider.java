package org.GNOME.Accessibility;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.awt.EventQueue;
import java.beans.PropertyChangeEvent;
import java.beans.PropertyChangeListener;
import java.io.IOException;
import java.io.InputStream;
import java.lang.invoke.MethodHandles;
import javax.accessibility.AccessibilityProvider;

/** Starts the Java ATK Wrapper with our corrections. They are in its package, to reach its fields. */
public final class A11yProvider extends AccessibilityProvider implements PropertyChangeListener {
    private static final String PACKAGE = "org/GNOME/Accessibility/";

    private PropertyChangeListener wrapperListener;
    private volatile PropertyChangeEvent lastEvent;

    /** A runtime that does not find this provider makes an instance of the class with this name. */
    @Override
    public String getName() {
        return "java.lang.Object";
    }

    @Override
    public void activate() {
        try {
            extendAtkObject();
        } catch (Throwable refused) {
            // The wrapper's own class is loaded instead.
        }
        try {
            new AtkWrapper();
            wrapperListener = AtkWrapper.propertyChangeListener;
            AtkWrapper.propertyChangeListener = this;
        } catch (Throwable missing) {
            // The app must start all the same.
        }
    }

    /** Loads the wrapper's AtkObject under the name Unpatched, and then ours, which extends it. */
    private static void extendAtkObject() throws IOException, IllegalAccessException {
        String original = new String(read("AtkObject.class"), ISO_8859_1);
        // In a class file, a name follows its length. The two names are equally long.
        String start = (char) (PACKAGE + "AtkObject").length() + PACKAGE;
        String renamed = original.replace(start + "AtkObject", start + "Unpatched");
        MethodHandles.lookup().defineClass(renamed.getBytes(ISO_8859_1));
        MethodHandles.lookup().defineClass(read("AtkObject.patch"));
    }

    private static byte[] read(String file) throws IOException {
        try (InputStream stream = ClassLoader.getSystemResourceAsStream(PACKAGE + file)) {
            return stream.readAllBytes();
        }
    }

    @Override
    public void propertyChange(PropertyChangeEvent event) {
        // The wrapper adds its listener to a table's renderer once for every cell.
        if (event == lastEvent) {
            return;
        }
        lastEvent = event;
        // The wrapper's listener waits for the event thread, which may be waiting for this thread.
        if (EventQueue.isDispatchThread()) {
            wrapperListener.propertyChange(event);
        } else {
            EventQueue.invokeLater(() -> wrapperListener.propertyChange(event));
        }
    }
}
