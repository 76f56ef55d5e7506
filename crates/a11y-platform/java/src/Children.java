package org.GNOME.Accessibility;

import java.awt.Component;
import java.awt.Container;
import java.awt.Window;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import javax.accessibility.Accessible;
import javax.accessibility.AccessibleContext;
import javax.accessibility.AccessibleRole;
import javax.swing.JComboBox;
import javax.swing.JTabbedPane;
import javax.swing.plaf.basic.BasicSplitPaneDivider;

/**
 * Lists the children that Swing leaves out: each component that does not implement Accessible, with
 * all that is in it, and the text that a combo box shows.
 */
final class Children {
    /** The roles whose children are simply their components. */
    private static final Set<AccessibleRole> CONTAINERS = Set.of(
            AccessibleRole.PANEL, AccessibleRole.FILLER, AccessibleRole.VIEWPORT,
            AccessibleRole.SCROLL_PANE, AccessibleRole.SPLIT_PANE, AccessibleRole.LAYERED_PANE,
            AccessibleRole.DESKTOP_PANE, AccessibleRole.TOOL_BAR, AccessibleRole.MENU_BAR,
            AccessibleRole.OPTION_PANE, AccessibleRole.ALERT, AccessibleRole.FILE_CHOOSER,
            AccessibleRole.COLOR_CHOOSER, AccessibleRole.SWING_COMPONENT,
            AccessibleRole.AWT_COMPONENT, AccessibleRole.FRAME, AccessibleRole.DIALOG,
            AccessibleRole.WINDOW);

    private Children() {}

    static AccessibleContext contextOf(Accessible accessible) {
        return accessible == null ? null : accessible.getAccessibleContext();
    }

    /** All the children, or null if Swing's own list is to be used. */
    static List<AccessibleContext> of(AccessibleContext context) {
        AccessibleRole role = context.getAccessibleRole();
        if (role == AccessibleRole.COMBO_BOX) {
            return ofComboBox(context);
        }
        if (role == AccessibleRole.PAGE_TAB) {
            return ofTab(context);
        }
        Component component = role != null && CONTAINERS.contains(role) ? componentOf(context) : null;
        return component instanceof Container ? ofContainer(context, (Container) component) : null;
    }

    private static List<AccessibleContext> ofContainer(AccessibleContext context, Container container) {
        Accessible standIn = context instanceof StandIn.Context ? (Accessible) context : null;
        List<AccessibleContext> all = new ArrayList<>();
        int accessibleCount = 0;
        for (Component child : container.getComponents()) {
            AccessibleContext own = null;
            if (child instanceof Accessible) {
                accessibleCount++;
                own = child.getAccessibleContext();
            } else if (!(child instanceof BasicSplitPaneDivider)) {
                own = StandIn.of(child);
            }
            if (own == null) {
                continue;
            }
            // The wrapper needs a parent to place a child. One that has moved must lose its old one.
            if (standIn != null || own.getAccessibleParent() instanceof StandIn.Context) {
                own.setAccessibleParent(standIn);
            }
            all.add(own);
        }
        // Where the count differs, the app has made a list of its own.
        boolean isIncomplete =
                all.size() > accessibleCount && context.getAccessibleChildrenCount() == accessibleCount;
        return standIn != null || isIncomplete ? all : null;
    }

    private static List<AccessibleContext> ofTab(AccessibleContext tab) {
        Accessible pane = tab.getAccessibleParent();
        int index = tab.getAccessibleIndexInParent();
        if (!(pane instanceof JTabbedPane) || index < 0) {
            return null;
        }
        Component page = ((JTabbedPane) pane).getComponentAt(index);
        return page == null || page instanceof Accessible ? null : List.of(StandIn.of(page));
    }

    /** Its pop-up, and then a label in the place where an editable one has its field. */
    private static List<AccessibleContext> ofComboBox(AccessibleContext context) {
        Component combo = componentOf(context);
        if (!(combo instanceof JComboBox) || context.getAccessibleChildrenCount() != 1) {
            return null;
        }
        AccessibleContext popup = contextOf(context.getAccessibleChild(0));
        return popup == null ? null : List.of(popup, StandIn.of(combo));
    }

    /** A context does not tell its component, so that is looked for in its parent. */
    private static Component componentOf(AccessibleContext context) {
        if (context instanceof StandIn.Context) {
            return ((StandIn.Context) context).component;
        }
        Object parent = context.getAccessibleParent();
        if (parent instanceof StandIn.Context) {
            parent = ((StandIn.Context) parent).component;
        } else if (parent != null && !(parent instanceof Component)) {
            // The parent of a tab's page is the tab.
            parent = contextOf((Accessible) parent).getAccessibleParent();
        }
        Component found =
                parent instanceof Container ? find(((Container) parent).getComponents(), context) : null;
        return found != null ? found : find(Window.getWindows(), context);
    }

    private static Component find(Component[] components, AccessibleContext context) {
        for (Component component : components) {
            if (component instanceof Accessible && component.getAccessibleContext() == context) {
                return component;
            }
        }
        return null;
    }
}
