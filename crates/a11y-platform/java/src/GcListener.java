package org.GNOME.Accessibility;

import javax.management.Notification;
import javax.management.NotificationListener;

/** Takes the place of the wrapper's listener for garbage collections, and frees nothing. */
final class AtkWrapper$1 implements NotificationListener {
    @Override
    public void handleNotification(Notification notification, Object handback) {}
}
