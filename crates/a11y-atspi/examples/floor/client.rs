use std::collections::HashMap;

use atspi::{Role, State};
use futures_util::{StreamExt, stream};
use serde::Serialize;
use serde::de::DeserializeOwned;
use zbus::connection::Builder;
use zbus::zvariant::{DynamicType, OwnedObjectPath, OwnedValue, Type};
use zbus::{Connection, Error, Result};

const IN_FLIGHT: usize = 32;
const ROOT: &str = "/org/a11y/atspi/accessible/root";

type Object = (String, OwnedObjectPath);
type Item<'a> = (Object, Object, Object, i32, i32, Vec<&'a str>, &'a str, u32, &'a str, Vec<u32>);

struct Client {
    connection: Connection,
    app: String,
    is_gtk4: bool,
    /// In a browser, off-screen content is part of the tree and must be read too.
    is_browser: bool,
    /// From the bulk read: the role, states, count of children, and whether there is a name.
    items: HashMap<OwnedObjectPath, (u32, u32, i32, bool)>,
    children: HashMap<OwnedObjectPath, Vec<OwnedObjectPath>>,
}

async fn call_method<T: DeserializeOwned + Type>(
    connection: &Connection,
    (name, path): (&str, &str),
    method: &str,
    body: &(impl Serialize + DynamicType),
) -> Result<T> {
    let (interface, member) = method.rsplit_once('.').ok_or(Error::InterfaceNotFound)?;
    connection
        .call_method(Some(name), path, Some(interface), member, body)
        .await?
        .body()
        .deserialize()
}

impl Client {
    async fn call<T: DeserializeOwned + Type>(
        &self,
        path: &str,
        method: &str,
        body: &(impl Serialize + DynamicType),
    ) -> Option<T> {
        call_method(&self.connection, (&self.app, path), &format!("org.a11y.atspi.{method}"), body)
            .await
            .ok()
    }

    async fn get(&self, path: &str, interface: &str, property: &str) -> Option<String> {
        let get = "org.freedesktop.DBus.Properties.Get";
        let body = (format!("org.a11y.atspi.{interface}"), property);
        call_method::<OwnedValue>(&self.connection, (&self.app, path), get, &body)
            .await
            .ok()?
            .try_into()
            .ok()
    }

    /// Reads one object, and returns its children unless it is hidden.
    async fn visit(&self, path: OwnedObjectPath) -> Option<Vec<OwnedObjectPath>> {
        let (role, states, count, has_name) = match self.items.get(&path) {
            Some(&item) => item,
            None => {
                let (role, states, name) = tokio::join!(
                    self.call(&path, "Accessible.GetRole", &()),
                    self.call::<Vec<u32>>(&path, "Accessible.GetState", &()),
                    self.get(&path, "Accessible", "Name"),
                );
                (role?, *states?.first()?, -1, !name?.is_empty())
            }
        };
        let has = |state: State| u64::from(states) & state as u64 != 0;
        has(State::Visible).then_some(())?;
        let is_shown = has(State::Showing) || self.is_gtk4;
        let is_field = match Role::try_from(role).ok().filter(|_| is_shown) {
            Some(Role::Text | Role::Entry) => {
                self.call::<String>(&path, "Text.GetText", &(0, -1)).await.is_some()
            }
            Some(
                Role::Slider
                | Role::SpinButton
                | Role::ProgressBar
                | Role::LevelBar
                | Role::ScrollBar,
            ) => {
                self.get(&path, "Value", "CurrentValue").await;
                true
            }
            _ => false,
        };
        // An unnamed field's label is found by relation, or else by position.
        if is_field && !has_name {
            _ = tokio::join!(
                self.call::<Vec<(u32, Vec<Object>)>>(&path, "Accessible.GetRelationSet", &()),
                self.call::<(i32, i32, i32, i32)>(&path, "Component.GetExtents", &1_u32),
            );
        }
        let listed = self.children.get(&path).cloned().unwrap_or_default();
        if count.try_into() == Ok(listed.len()) {
            return Some(listed);
        }
        (is_shown || self.is_browser).then_some(())?;
        let children: Vec<Object> = self.call(&path, "Accessible.GetChildren", &()).await?;
        Some(children.into_iter().map(|child| child.1).collect())
    }
}

async fn connect(pid: u32) -> Result<Client> {
    let launcher = ("org.a11y.Bus", "/org/a11y/bus");
    let daemon = ("org.freedesktop.DBus", "/org/freedesktop/DBus");
    let address: String =
        call_method(&Connection::session().await?, launcher, "org.a11y.Bus.GetAddress", &())
            .await?;
    let connection = Builder::address(&*address)?.build().await?;
    let registry = ("org.a11y.atspi.Registry", ROOT);
    let apps: Vec<Object> =
        call_method(&connection, registry, "org.a11y.atspi.Accessible.GetChildren", &()).await?;
    for (app, _) in apps {
        if call_method(&connection, daemon, "org.freedesktop.DBus.GetConnectionUnixProcessID", &app)
            .await
            == Ok(pid)
        {
            return Ok(Client {
                connection,
                app,
                is_gtk4: false,
                is_browser: false,
                items: HashMap::new(),
                children: HashMap::new(),
            });
        }
    }
    Err(Error::Failure("no such app".into()))
}

pub(crate) async fn read(pid: u32) -> Result<()> {
    let mut client = connect(pid).await?;
    let address: Option<String> =
        client.call(ROOT, "Application.GetApplicationBusAddress", &()).await;
    if let Some(address) = address.filter(|address| !address.is_empty()) {
        client.connection = Builder::address(&*address)?.p2p().build().await?;
    }
    client.is_gtk4 = client
        .get(ROOT, "Application", "Version")
        .await
        .is_some_and(|version| version.starts_with("4."));
    client.is_browser =
        client.get(ROOT, "Application", "ToolkitName").await.is_some_and(|name| name == "Chromium");
    let app = Some(&*client.app);
    let cache = Some("org.a11y.atspi.Cache");
    if let Ok(reply) =
        client.connection.call_method(app, "/org/a11y/atspi/cache", cache, "GetItems", &()).await
    {
        for (object, _, parent, _, count, _, name, role, _, states) in
            reply.body().deserialize::<Vec<Item>>().unwrap_or_default()
        {
            client.children.entry(parent.1).or_default().push(object.1.clone());
            client.items.insert(
                object.1,
                (role, states.first().copied().unwrap_or(0), count, !name.is_empty()),
            );
        }
    }
    let windows: Vec<Object> =
        client.call(ROOT, "Accessible.GetChildren", &()).await.ok_or(Error::InvalidReply)?;
    let mut level: Vec<_> = windows.into_iter().map(|window| window.1).collect();
    while !level.is_empty() {
        let visits = stream::iter(level).map(|path| client.visit(path)).buffer_unordered(IN_FLIGHT);
        level = visits.map(Option::unwrap_or_default).concat().await;
    }
    Ok(())
}
