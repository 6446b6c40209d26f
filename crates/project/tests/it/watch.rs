//! Every way of saving a file is noticed.

use std::sync::mpsc;
use std::time::Duration;

use firebowl_project::{UserFile, watch};

use crate::Folder;

/// Watches `name`, and gives a function that waits for its next text, or for why it cannot be read.
fn changes(folder: &Folder, name: &str) -> impl Fn() -> String + use<> {
    let (root, (sender, changes)) = (folder.path(""), mpsc::channel());
    let file = UserFile::new(&root, name);
    let files = vec![(file.clone(), file.read())];
    watch(&root, files, move |change| _ = sender.send(change.unwrap().reading.clone())).unwrap();
    move || changes.recv_timeout(Duration::from_secs(60)).unwrap().map_or_else(|it| it.message, |it| it.content)
}

#[test]
fn in_place_by_rename_and_after_deletion() {
    let folder = Folder::with(&[("rules", "first")]);
    let next = changes(&folder, "rules");
    folder.write("rules", "in place");
    assert_eq!(next(), "in place");
    for text in ["by rename", "by rename again"] {
        folder.write("draft", text);
        fs_err::rename(folder.path("draft"), folder.path("rules")).unwrap();
        assert_eq!(next(), text);
    }
    fs_err::remove_file(folder.path("rules")).unwrap();
    assert_eq!(next(), "rules does not exist");
    folder.write("rules", "back");
    assert_eq!(next(), "back");
}

#[test]
fn in_a_folder_that_comes_later_and_is_replaced() {
    let folder = Folder::with(&[]);
    let next = changes(&folder, "build/out/rules");
    folder.write("build/out/rules", "built");
    assert_eq!(next(), "built");
    fs_err::remove_dir_all(folder.path("build")).unwrap();
    assert_eq!(next(), "build/out/rules does not exist");
    folder.write("build/out/rules", "rebuilt");
    assert_eq!(next(), "rebuilt");
}

#[cfg(unix)]
#[test]
fn behind_a_link_to_another_folder() {
    let (folder, shared) = (Folder::with(&[]), Folder::with(&[("real", "first")]));
    std::os::unix::fs::symlink(shared.path("real"), folder.path("rules")).unwrap();
    let next = changes(&folder, "rules");
    for text in ["second", "third"] {
        shared.write("draft", text);
        fs_err::rename(shared.path("draft"), shared.path("real")).unwrap();
        assert_eq!(next(), text);
    }
}
