package org.GNOME.Accessibility;

import java.awt.Component;
import java.awt.event.ComponentAdapter;
import java.awt.event.ComponentListener;
import javax.accessibility.Accessible;
import javax.accessibility.AccessibleContext;
import javax.accessibility.AccessibleRole;
import javax.swing.JComboBox;
import javax.swing.JComponent;
import javax.swing.border.Border;
import javax.swing.border.TitledBorder;

/**
 * Describes a component that has no description of its own, or the face of a combo box. It extends
 * Component only because the base of its context is protected.
 */
abstract class StandIn extends Component {
    static AccessibleContext of(Component component) {
        for (ComponentListener listener : component.getComponentListeners()) {
            if (listener instanceof Keeper) {
                return ((Keeper) listener).context;
            }
        }
        Keeper keeper = new Keeper(new Context(component));
        component.addComponentListener(keeper);
        return keeper.context;
    }

    /** The wrapper holds a context weakly. As a listener, this keeps it for as long as its component. */
    static final class Keeper extends ComponentAdapter {
        final Context context;

        Keeper(Context context) {
            this.context = context;
        }
    }

    static final class Context extends AccessibleAWTComponent implements Accessible {
        final Component component;

        Context(Component component) {
            component.super();
            this.component = component;
            if (component instanceof JComboBox) {
                setAccessibleParent((Accessible) component);
            }
        }

        @Override
        public AccessibleContext getAccessibleContext() {
            return this;
        }

        @Override
        public AccessibleRole getAccessibleRole() {
            if (component instanceof JComboBox) {
                return getAccessibleName() == null ? AccessibleRole.ICON : AccessibleRole.LABEL;
            }
            return AccessibleRole.PANEL;
        }

        @Override
        public String getAccessibleName() {
            if (component instanceof JComboBox) {
                return Renderers.textOfChoice((JComboBox<?>) component);
            }
            Border border = component instanceof JComponent ? ((JComponent) component).getBorder() : null;
            return border instanceof TitledBorder ? ((TitledBorder) border).getTitle() : null;
        }
    }
}
