package org.GNOME.Accessibility;

import java.util.List;
import javax.accessibility.AccessibleContext;

/** The wrapper's native code asks this class about every object. It inherits the other answers. */
public final class AtkObject extends Unpatched {
    public static String getAccessibleName(AccessibleContext context) {
        return AtkUtil.invokeInSwing(() -> {
            String name = context.getAccessibleName();
            return name == null || name.isEmpty() ? Renderers.textOfItem(context) : name;
        }, "");
    }

    public static int getAccessibleChildrenCount(AccessibleContext context) {
        return AtkUtil.invokeInSwing(() -> {
            List<AccessibleContext> all = Children.of(context);
            return all == null ? context.getAccessibleChildrenCount() : all.size();
        }, 0);
    }

    public static AccessibleContext getAccessibleChild(AccessibleContext context, int index) {
        return AtkUtil.invokeInSwing(() -> {
            List<AccessibleContext> all = Children.of(context);
            if (all == null) {
                return Children.contextOf(context.getAccessibleChild(index));
            }
            return index >= 0 && index < all.size() ? all.get(index) : null;
        }, null);
    }

    public static int getAccessibleIndexInParent(AccessibleContext context) {
        return AtkUtil.invokeInSwing(() -> {
            AccessibleContext parent = Children.contextOf(context.getAccessibleParent());
            List<AccessibleContext> all = parent == null ? null : Children.of(parent);
            return all == null ? context.getAccessibleIndexInParent() : all.indexOf(context);
        }, -1);
    }
}
