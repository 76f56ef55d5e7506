//! Reads what Mach-O files import from the system.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use anyhow::{Context, Result};
use object::read::macho::{FatArch, MachOFatFile32, MachOFile64};
use object::read::{NameOrOrdinal, ReadCache, ReadRef};
use object::{Architecture, Endianness, FileKind, Object};

/// The symbols that are imported from each of the system's libraries, by its install name. A library
/// that is only loaded has none.
#[derive(Default)]
pub(super) struct Imports(pub(super) BTreeMap<String, BTreeSet<String>>);

impl Imports {
    /// Reads a file, or every file under a folder. It skips whatever is not Mach-O for arm64.
    pub(super) fn read(path: &Path) -> Result<Self> {
        let (mut imports, mut pending) = (Self::default(), vec![path.to_owned()]);
        while let Some(path) = pending.pop() {
            if path.is_dir() {
                for entry in path.read_dir()? {
                    pending.push(entry?.path());
                }
            } else {
                imports.add_file(&path).with_context(|| format!("reading {}", path.display()))?;
            }
        }
        Ok(imports)
    }

    pub(super) fn pairs(&self) -> impl Iterator<Item = (&str, &str)> {
        let libraries = self.0.iter();
        libraries.flat_map(|(library, all)| all.iter().map(move |symbol| (&**library, &**symbol)))
    }

    pub(super) fn contains(&self, library: &str, symbol: &str) -> bool {
        self.0.get(library).is_some_and(|symbols| symbols.contains(symbol))
    }

    fn add_file(&mut self, path: &Path) -> Result<()> {
        let file = ReadCache::new(std::fs::File::open(path)?);
        match FileKind::parse(&file) {
            Ok(FileKind::MachO64) => self.add_image(&file),
            Ok(FileKind::MachOFat32) => {
                MachOFatFile32::parse(&file)?.arches().iter().try_for_each(|slice| {
                    let (start, size) = slice.file_range();
                    match slice.architecture() {
                        Architecture::Aarch64 => self.add_image(file.range(start, size)),
                        _ => Ok(()),
                    }
                })
            }
            _ => Ok(()),
        }
    }

    fn add_image<'data>(&mut self, data: impl ReadRef<'data>) -> Result<()> {
        let image = MachOFile64::<Endianness, _>::parse(data)?;
        if image.architecture() != Architecture::Aarch64 {
            return Ok(());
        }
        let text = |bytes| String::from_utf8_lossy(bytes).into_owned();
        for library in image.import_libraries()? {
            let name = text(library?.name());
            if name.starts_with("/System/Library/Frameworks/") || name.starts_with("/usr/lib/") {
                self.0.entry(name).or_default();
            }
        }
        // A symbol that is looked up at run time names no library, and so proves nothing.
        for import in image.imports()? {
            let import = import?;
            if let (Some(symbols), NameOrOrdinal::Name(name)) =
                (self.0.get_mut(&text(import.library())), import.name())
            {
                symbols.insert(text(name));
            }
        }
        Ok(())
    }
}
