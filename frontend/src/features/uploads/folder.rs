//! Makes one tar archive of a folder, as `tracedock upload` does. The archive only refers to the files, so it takes no memory.

use js_sys::{Array, Function, Object, Promise, Reflect, Uint8Array};
use wasm_bindgen::prelude::*;
use web_sys::{DataTransfer, File};

const BLOCK: usize = 512;
const NAME_BYTES: usize = 100;
const REGULAR: u8 = b'0';
/// GNU's entry whose content is the name of the next one.
const LONG_NAME: u8 = b'L';

// Binding these few here keeps the File and Directory Entries API out of web-sys, which every build would pay for.
#[wasm_bindgen]
extern "C" {
    type Items;
    #[wasm_bindgen(method, getter)]
    fn items(this: &Items) -> JsValue;

    type Item;
    #[wasm_bindgen(method, js_name = webkitGetAsEntry)]
    fn entry(this: &Item) -> Option<Entry>;
    #[wasm_bindgen(method, js_name = getAsFile)]
    fn as_file(this: &Item) -> Option<File>;

    pub type Entry;
    #[wasm_bindgen(method, getter)]
    pub fn name(this: &Entry) -> String;
    #[wasm_bindgen(method, getter, js_name = fullPath)]
    fn full_path(this: &Entry) -> String;
    #[wasm_bindgen(method, getter, js_name = isDirectory)]
    fn is_directory(this: &Entry) -> bool;
    #[wasm_bindgen(method, js_name = createReader)]
    fn reader(this: &Entry) -> Reader;
    #[wasm_bindgen(method)]
    fn file(this: &Entry, resolve: &Function, reject: &Function);

    type Reader;
    #[wasm_bindgen(method, js_name = readEntries)]
    fn read(this: &Reader, resolve: &Function, reject: &Function);

    #[wasm_bindgen(js_name = File)]
    type Archive;
    #[wasm_bindgen(constructor, js_class = "File")]
    fn new(parts: &Array, name: &str, options: &Object) -> Archive;
}

/// The files and the folders of a drop. The browser gives them only while its event is handled.
pub fn dropped(transfer: &DataTransfer) -> (Vec<File>, Vec<Entry>) {
    let mut files = Vec::new();
    let mut folders = Vec::new();
    for item in Array::from(&transfer.unchecked_ref::<Items>().items()) {
        let item: Item = item.unchecked_into();
        match item.entry() {
            Some(entry) if entry.is_directory() => folders.push(entry),
            _ => files.extend(item.as_file()),
        }
    }
    (files, folders)
}

/// Each file with its path, which starts with the folder's name.
pub type Members = Vec<(String, File)>;

pub async fn members_of(folder: Entry) -> Result<Members, JsValue> {
    let mut members = Vec::new();
    let mut readers = vec![folder.reader()];
    while let Some(reader) = readers.pop() {
        let batch: Array =
            Promise::new(&mut |resolve, reject| reader.read(&resolve, &reject)).await?.unchecked_into();
        // A reader gives its entries in batches, the last of which is empty.
        if batch.length() > 0 {
            readers.push(reader);
        }
        for entry in batch {
            let entry: Entry = entry.unchecked_into();
            if entry.is_directory() {
                readers.push(entry.reader());
            } else {
                let file = Promise::new(&mut |resolve, reject| entry.file(&resolve, &reject)).await?;
                members.push((entry.full_path().trim_start_matches('/').to_owned(), file.unchecked_into()));
            }
        }
    }
    Ok(members)
}

/// For the files of an input that picks a folder.
pub fn members_picked(files: Vec<File>) -> Members {
    let path_of = |file: &File| Reflect::get(file, &"webkitRelativePath".into()).ok()?.as_string();
    files.into_iter().map(|file| (path_of(&file).unwrap_or_default(), file)).collect()
}

fn header(name: &[u8], size: u64, kind: u8) -> Uint8Array {
    let mut block = [0; BLOCK];
    let mut put = |at: usize, bytes: &[u8]| block[at..at + bytes.len()].copy_from_slice(bytes);
    put(0, &name[..name.len().min(NAME_BYTES)]);
    // Mode, owner and group.
    put(100, b"0000644\x000000000\x000000000");
    if size < 1 << 33 {
        put(124, format!("{size:011o}").as_bytes());
    } else {
        put(124, &[0x80]);
        put(128, &size.to_be_bytes());
    }
    // The time, and the checksum as it counts for itself.
    put(136, b"00000000000\0        ");
    put(156, &[kind]);
    put(257, b"ustar  ");
    let checksum: u32 = block.iter().copied().map(u32::from).sum();
    block[148..155].copy_from_slice(format!("{checksum:06o}\0").as_bytes());
    Uint8Array::from(&block[..])
}

/// The same files give the same archive, so that its upload can be resumed. `None` if there are no files.
pub fn archive(mut members: Members) -> Option<File> {
    members.sort_unstable_by(|a, b| a.0.cmp(&b.0));
    let name = format!("{}.tar", members.first()?.0.split('/').next()?);
    let parts = Array::new();
    let append = |name: &str, kind: u8, content: &JsValue, size: u64| {
        parts.push(&header(name.as_bytes(), size, kind));
        parts.push(content);
        parts.push(&Uint8Array::new_with_length((size.next_multiple_of(BLOCK as u64) - size) as u32));
    };
    for (path, file) in &members {
        let path = path.split_once('/').map_or(path.as_str(), |(_, inside)| inside);
        if path.len() > NAME_BYTES {
            append("././@LongLink", LONG_NAME, &format!("{path}\0").into(), path.len() as u64 + 1);
        }
        append(path, REGULAR, file, file.size() as u64);
    }
    parts.push(&Uint8Array::new_with_length(2 * BLOCK as u32));
    let modified = members.iter().map(|(_, file)| file.last_modified()).fold(0.0, f64::max);
    let options = Object::new();
    Reflect::set(&options, &"lastModified".into(), &modified.into()).ok()?;
    Some(Archive::new(&parts, &name, &options).unchecked_into())
}
