package org.GNOME.Accessibility;

import java.awt.Component;
import java.awt.Container;
import java.awt.Point;
import java.util.ArrayList;
import java.util.List;
import javax.accessibility.Accessible;
import javax.accessibility.AccessibleContext;
import javax.swing.AbstractButton;
import javax.swing.CellRendererPane;
import javax.swing.JComboBox;
import javax.swing.JComponent;
import javax.swing.JLabel;
import javax.swing.JList;
import javax.swing.JPasswordField;
import javax.swing.JTable;
import javax.swing.JToggleButton;
import javax.swing.JTree;
import javax.swing.plaf.basic.BasicHTML;
import javax.swing.plaf.basic.ComboPopup;
import javax.swing.text.BadLocationException;
import javax.swing.text.Document;
import javax.swing.text.JTextComponent;
import javax.swing.text.View;
import javax.swing.tree.TreePath;

/**
 * Reads the text of a cell or an item from the component that draws it. Swing asks that component
 * only for its name, and one that is made of several has none. Null stands for a text that is unknown.
 */
final class Renderers {
    private Renderers() {}

    static String textOfItem(AccessibleContext item) {
        // The context of an item is its own Accessible, which that of a component is not.
        if (!(item instanceof Accessible) || item instanceof StandIn.Context) {
            return null;
        }
        Accessible owner = item.getAccessibleParent();
        while (owner instanceof AccessibleContext) {
            owner = ((AccessibleContext) owner).getAccessibleParent();
        }
        if (owner instanceof JTable) {
            return textOfCell((JTable) owner, item.getAccessibleIndexInParent());
        }
        if (owner instanceof JList) {
            return textOfEntry((JList<?>) owner, item.getAccessibleIndexInParent());
        }
        if (owner instanceof JTree && ((JTree) owner).isShowing()) {
            // A node tells its position, but not its path.
            JTree tree = (JTree) owner;
            Point origin = tree.getLocationOnScreen();
            Point at = item.getAccessibleComponent().getLocationOnScreen();
            return at == null ? null : textOfNode(tree, tree.getClosestRowForLocation(0, at.y - origin.y));
        }
        return null;
    }

    /** What a combo box shows, which need not be the entry that is selected in its list. */
    @SuppressWarnings("unchecked")
    static <E> String textOfChoice(JComboBox<E> combo) {
        Accessible popup = combo.getUI().getAccessibleChild(combo, 0);
        JList<?> list = popup instanceof ComboPopup ? ((ComboPopup) popup).getList() : new JList<>();
        E choice = (E) combo.getSelectedItem();
        Component drawn =
                combo.getRenderer().getListCellRendererComponent((JList<E>) list, choice, -1, false, false);
        String text = textIn(drawn, null, -1);
        boolean isBlank = drawn instanceof JLabel && ((JLabel) drawn).getIcon() == null;
        return text == null && (choice == null || isBlank) ? "" : text;
    }

    private static String textOfCell(JTable table, int index) {
        int columns = table.getColumnCount();
        if (index < 0 || columns == 0 || index / columns >= table.getRowCount()) {
            return null;
        }
        int row = index / columns;
        int column = index % columns;
        return textIn(table.prepareRenderer(table.getCellRenderer(row, column), row, column), table, row);
    }

    private static <E> String textOfEntry(JList<E> list, int index) {
        if (index < 0 || index >= list.getModel().getSize()) {
            return null;
        }
        E entry = list.getModel().getElementAt(index);
        return textIn(
                list.getCellRenderer().getListCellRendererComponent(list, entry, index, false, false), null, -1);
    }

    private static String textOfNode(JTree tree, int row) {
        TreePath path = tree.getPathForRow(row);
        if (path == null) {
            return null;
        }
        Object node = path.getLastPathComponent();
        Component drawn = tree.getCellRenderer().getTreeCellRendererComponent(
                tree, node, false, tree.isExpanded(row), tree.getModel().isLeaf(node), row, false);
        return textIn(drawn, null, -1);
    }

    /** The table and the row are those of the cell that is drawn, if it is one. */
    private static String textIn(Component drawn, JTable table, int row) {
        List<String> texts = new ArrayList<>();
        boolean isComplete = drawn != null && collect(drawn, table, row, texts);
        texts.removeIf(text -> text == null || text.trim().isEmpty());
        texts.replaceAll(String::trim);
        return isComplete && !texts.isEmpty() ? String.join(" ", texts) : null;
    }

    /** Returns false if a part must not be read, or shows something that a text would hide. */
    private static boolean collect(Component part, JTable table, int row, List<String> texts) {
        if (part instanceof JPasswordField || part instanceof JToggleButton) {
            return false;
        } else if (part instanceof JLabel) {
            texts.add(withoutHtml((JLabel) part, ((JLabel) part).getText()));
        } else if (part instanceof AbstractButton) {
            texts.add(withoutHtml((AbstractButton) part, ((AbstractButton) part).getText()));
        } else if (part instanceof JTextComponent) {
            texts.add(textOf(((JTextComponent) part).getDocument()));
        } else if (part instanceof JComboBox) {
            texts.add(textOfChoice((JComboBox<?>) part));
        } else if (part instanceof JTree) {
            // A table with a tree in its first column draws one row of that tree in each cell.
            if (table == null || ((JTree) part).getRowCount() != table.getRowCount()) {
                return false;
            }
            texts.add(textOfNode((JTree) part, row));
        } else if (part instanceof Container && !(part instanceof CellRendererPane)) {
            for (Component child : ((Container) part).getComponents()) {
                if (child.isVisible() && !collect(child, table, row, texts)) {
                    return false;
                }
            }
        }
        return true;
    }

    private static String withoutHtml(JComponent component, String text) {
        Object view = component.getClientProperty(BasicHTML.propertyKey);
        return view instanceof View ? textOf(((View) view).getDocument()) : text;
    }

    private static String textOf(Document document) {
        try {
            return document.getText(0, document.getLength());
        } catch (BadLocationException changed) {
            return null;
        }
    }
}
