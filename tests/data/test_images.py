import os
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from PIL import ExifTags, Image

from elmbench.data.images.layouts import EXPRESSIONS
from elmbench.data.images.pixels import resize_rows

PICTURE = np.add.outer(np.arange(8) * 20, np.arange(6) * 15).astype(np.uint8)


def save(path, image=PICTURE, **options):
    path.parent.mkdir(parents=True, exist_ok=True)
    (Image.fromarray(image) if isinstance(image, np.ndarray) else image).save(path, **options)


def save_all(root, files):
    """Each image is filled with its position in `files`."""
    for index, file in enumerate(files):
        save(root / file, np.full((4, 3), index % 256, np.uint8))


def class_sizes(dataset):
    return Counter(dataset.classes[label] for label in dataset.labels)


def rotation_tag():
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    return exif


SAME_PICTURE = {
    "rgb.BMP": (Image.fromarray(PICTURE).convert("RGB"), {}),
    "rgba.png": (Image.fromarray(PICTURE).convert("RGBA"), {}),
    "cmyk.tif": (Image.fromarray(PICTURE).convert("CMYK"), {}),
    "palette.gif": (PICTURE, {}),
    "larger.png": (PICTURE.repeat(3, 0).repeat(3, 1), {}),
    "16 bit.png": (PICTURE.astype(np.uint16) * 257, {}),
    "16 bit.pgm": (PICTURE.astype(np.uint16) * 257, {}),
    "16 bit.tiff": (PICTURE.astype(np.uint16) * 257, {}),
    "float.tiff": (PICTURE.astype(np.float32) / 255, {}),
    "rotated.png": (np.rot90(PICTURE), {"exif": rotation_tag()}),
    "rotated.tiff": (np.rot90(PICTURE), {"exif": rotation_tag()}),
    "rotated.jpg": (np.rot90(PICTURE).repeat(16, 0).repeat(16, 1), {"exif": rotation_tag(), "quality": 100}),
}


@pytest.mark.parametrize("file", SAME_PICTURE)
def test_a_picture_reads_the_same_however_it_was_saved(file, tmp_path, load):
    image, options = SAME_PICTURE[file]
    save(tmp_path / "set" / "a" / file, image, **options)
    save(tmp_path / "set" / "b" / "plain.png", 255 - PICTURE)
    dataset = load(tmp_path / "set")
    assert dataset.images
    assert_allclose(dataset.features, [PICTURE.ravel(), 255 - PICTURE.ravel()], atol=1e-3)


def test_transparency_is_white(tmp_path, load):
    drawing = np.zeros((8, 6, 4), np.uint8)
    drawing[..., 3] = PICTURE
    save(tmp_path / "set/a/1.png", drawing)
    save(tmp_path / "set/b/1.png")
    assert_array_equal(load(tmp_path / "set").features[0], 255 - PICTURE.ravel())


def test_large_images_are_reduced_in_proportion_or_as_asked(tmp_path, load):
    save(tmp_path / "set/a/1.png", np.zeros((400, 100), np.uint8))
    save(tmp_path / "set/b/1.png", np.ones((400, 100), np.uint8))
    assert "128 rows by 32 columns" in load(tmp_path / "set").notes[0]
    assert load(tmp_path / "set", image_size=[5, 4]).features.shape == (2, 20)


@pytest.mark.parametrize(
    "files",
    [
        ["cat/2.png", "cat/10.png", "dog/1.png"],
        ["wrapper/pets/cat/2.png", "wrapper/pets/cat/10.png", "wrapper/pets/dog/1.png"],
        ["cat/May/1.png", "cat/more/1.png", "dog/1.png"],
        ["train/cat/1.png", "train/cat/2.png", "train/dog/1.png"],
    ],
)
def test_classes_are_found_among_wrappers_and_stray_files(files, tmp_path, load):
    root = tmp_path / "set"
    save_all(root, [*files, "overview.png", ".thumbnails/1.png", f"__MACOSX/{files[0]}"])
    for stray in ("Thumbs.db", "._1.png", "notes.txt"):
        (root / files[0]).with_name(stray).write_text("stray")
    if os.name == "posix":  # on Windows a link needs special rights
        (root / files[0]).with_name("loop").symlink_to(root)
    dataset = load(root)
    assert class_sizes(dataset) == {"cat": 2, "dog": 1}
    assert_array_equal(dataset.features[:, 0], [0, 1, 2])
    assert "passed over 3 files" in dataset.notes[1]


def test_the_order_on_disk_changes_nothing(tmp_path, load):
    files = [(f"{label}/{index}.png", PICTURE + index) for label in "ab" for index in range(12)]
    for folder, order in (("one", files), ("other", files[::-1])):
        for file, image in order:
            save(tmp_path / folder / file, image)
    assert load(tmp_path / "one").digest == load(tmp_path / "other").digest


def test_a_faulty_folder_is_refused_with_the_cause(tmp_path, load, refusal):
    root = tmp_path / "set"
    root.mkdir()
    assert "holds no files" in refusal(load, root)
    save(root / "a/1.png")
    assert "single class" in refusal(load, root)
    save(root / "b/1.png")
    assert "identical" in refusal(load, root)
    assert "not a size" in refusal(load, root, image_size=[40])
    assert "smaller image_size" in refusal(load, root, image_size=[20_000, 20_000])
    for content in (b"", (root / "b/1.png").read_bytes()[:50]):
        (root / "b/2.png").write_bytes(content)
        assert f"{Path('b/2.png')} can't be read" in refusal(load, root)


@pytest.mark.parametrize("folder", ["orl", "orl/archive/faces", "att_faces"])
def test_orl_is_subsampled_by_the_nearest_pixel(folder, tmp_path, load_named):
    faces = np.random.default_rng(0).integers(0, 256, (4, 120, 90), np.uint8)
    for face, file in zip(faces, ["s2/2.pgm", "s2/10.pgm", "s10/1.pgm", "s10/2.pgm"], strict=True):
        save(tmp_path / "data" / folder / file, face)
    dataset = load_named("orl")
    assert_array_equal(dataset.features, faces[:, 1::3, 1::3].reshape(4, 1200))
    assert (dataset.classes, dataset.groups) == (("s2", "s10"), None)
    assert "the full set has 400 images" in dataset.notes


def test_yale_b_skips_ambient_and_bad_files_also_as_own_data(tmp_path, load_named, load):
    root = tmp_path / "data" / "CroppedYale"
    ends = ("A+000E+00", "A-110E-20", "_Ambient")
    save_all(root, [f"yaleB0{person}/yaleB0{person}_P00{end}.pgm" for person in (1, 2) for end in ends])
    save(root / "yaleB01/yaleB01_P00A+050E-40.pgm.bad", format="PPM")
    for dataset in (load_named("yaleb"), load(root)):
        assert_array_equal(dataset.features[:, 0], [0, 1, 3, 4])
        assert_array_equal(dataset.labels, [0, 0, 1, 1])


def test_ar_tells_a_man_from_the_woman_of_his_number_and_reads_a_copy_once(tmp_path, load_named):
    files = ["M-001-01.bmp", "M-001-26.bmp", "W-001-01.bmp", "m-002-01.bmp", "png/M-001-01.png"]
    save_all(tmp_path / "data/ar", files)
    assert class_sizes(load_named("ar")) == {"m-001": 2, "m-002": 1, "w-001": 1}


def test_coil20(tmp_path, load_named):
    save_all(tmp_path / "data/coil-20-proc", ["obj2__5.png", "obj2__10.png", "obj10__0.png"])
    dataset = load_named("coil20")
    assert_array_equal(dataset.features, np.repeat([[0], [1], [2]], 1024, axis=1))
    assert dataset.classes == ("obj2", "obj10")


def test_jaffe_keeps_three_takes_and_groups_by_person(tmp_path, load_named):
    files = [
        f"{person}.{code}{take}.{take + 38}.tiff"
        for person in ("KA", "YM")
        for code in EXPRESSIONS
        for take in (1, 2, 3, 4)
    ]
    save_all(tmp_path / "data/jaffe/jaffedbase", files)
    dataset = load_named("jaffe")
    assert class_sizes(dataset) == dict.fromkeys(EXPRESSIONS.values(), 6)
    assert_array_equal(dataset.features[:, 0], [index for index in range(56) if index % 4 < 3])
    assert_array_equal(dataset.groups, np.repeat([0, 1], 21))
    assert "passed over 14 files" in dataset.notes[1]


def test_bu_keeps_the_strongest_intensity_and_neutral(tmp_path, load_named, load):
    ends = ["AN04WH_F2D", "NE00WH_F2D", "AN03WH_F2D", "AN04WH_F3D"]
    save_all(
        tmp_path / "data/bu",
        [f"{person}/{person}_{end}.bmp" for person in ("F0001", "M0001") for end in ends],
    )
    for dataset in (load_named("bu"), load(tmp_path / "data/bu")):
        assert_array_equal(dataset.features[:, 0], [0, 1, 4, 5])
        assert_array_equal(dataset.groups, [0, 0, 1, 1])
        assert dataset.classes == ("anger", "neutral")


@pytest.mark.parametrize("folder", ["data/cohn_kanade", "data"])
def test_cohn_kanade_draws_peaks_and_first_frames(folder, tmp_path, load_named, refusal):
    root = tmp_path / folder
    for person in range(40):  # all show surprise, 20 fear, and each has contempt and an unlabelled sequence
        for sequence, emotion in enumerate([7, 4 if person < 20 else None, 2, None], 1):
            stem = f"S{person:03}/{sequence:03}/S{person:03}_{sequence:03}"
            for frame in range(1, 5 if emotion in (4, 7) else 2):
                save(
                    root / f"cohn-kanade-images/{stem}_{frame:08}.png",
                    np.array([[frame, person, sequence]], np.uint8),
                )
            if emotion:
                label = root / f"Emotion/{stem}_00000004_emotion.txt"
                label.parent.mkdir(parents=True)
                label.write_text(f"   {emotion:.7e}\n")
    dataset = load_named("cohn_kanade", seed=3)
    frames, people, sequences = dataset.features[:, [0, 15, 29]].T
    assert Counter(zip(np.array(dataset.classes)[dataset.labels], frames, strict=True)) == {
        ("surprise", 4): 35, ("fear", 4): 20, ("fear", 3): 15, ("neutral", 1): 35,
    }  # fmt: skip
    assert sequences.max() == 2
    assert len(set(people[frames == 1])) == 35
    assert_array_equal(dataset.groups, np.unique(people, return_inverse=True)[1])
    assert dataset.digest == load_named("cohn_kanade").digest

    (root / "Emotion").rename(tmp_path / "labels")
    if os.name == "posix":  # on Windows a link needs special rights
        (root / "Emotion").symlink_to(tmp_path / "labels")
        assert dataset.digest == load_named("cohn_kanade").digest
        (root / "Emotion").unlink()

    assert "Unpack Emotion/" in refusal(load_named, "cohn_kanade")


def test_a_named_folder_in_another_layout_is_refused(tmp_path, load_named, refusal):
    save_all(tmp_path / "data/ar", ["a/1.png", "b/1.png"])
    assert "no image named like M-001-01.bmp" in refusal(load_named, "ar")


def test_colour_is_kept_in_own_images_only(tmp_path, load, load_named):
    red, green = (np.full((2, 2, 3), colour, np.uint8) for colour in ((200, 0, 0), (0, 102, 0)))
    for file, image in (("s1/1.png", red), ("s2/1.png", green), ("s2/2.png", PICTURE[:2, :2])):
        save(tmp_path / "data/orl" / file, image)
    own = load(tmp_path / "data/orl").features.reshape(3, 3, 4)
    assert_array_equal(own[:2, :, 0], [[200, 0, 0], [0, 102, 0]])
    assert_array_equal(own[2], [PICTURE[:2, :2].ravel()] * 3)
    assert load(tmp_path / "data/orl", colour=False).features.shape == (3, 4)
    assert load_named("orl").features.shape == (3, 1200)


def test_rows_of_pixels_are_averaged_to_another_size():
    expected = PICTURE.reshape(4, 2, 2, 3).mean(axis=(1, 3))
    assert_allclose(resize_rows(PICTURE.reshape(1, -1), (8, 6), (4, 2)), [expected.ravel()])


@pytest.mark.parametrize(
    ("pattern", "n_people"),
    [
        ("{label}/patient{person}/{take}.png", 4),
        ("{label}/scans/Patient_{person}/T1/{take}.png", 4),
        ("{label}/subject{person}_slice{take}.png", 4),
        ("CK+48/{label}/S{person:03}_001_0000001{take}.png", 4),
        ("{label}/ward {person}/{take}.png", 10),
    ],
)
def test_the_images_of_one_person_stay_together(pattern, n_people, tmp_path, load):
    files = [
        pattern.format(label="ab"[2 * person >= n_people], person=person, take=take)
        for person in range(n_people)
        for take in (1, 2)
    ]
    save_all(tmp_path / "set", files)
    assert_array_equal(load(tmp_path / "set").groups, np.repeat(range(n_people), 2))
    assert load(tmp_path / "set", groups="none").groups is None


def test_a_person_in_two_classes_is_one_group(tmp_path, load):
    save_all(tmp_path / "set", [f"{label}/patient{person}/1.png" for label in "ab" for person in (1, 2)])
    assert_array_equal(load(tmp_path / "set").groups, [0, 1, 0, 1])


@pytest.mark.parametrize("pattern", ["{label}/view {take}/1.png", "subject{label}/subject{label}_{take}.png"])
def test_a_few_views_and_people_who_are_the_classes_are_no_groups(pattern, tmp_path, load):
    save_all(
        tmp_path / "set", [pattern.format(label=label, take=take) for label in range(6) for take in (1, 2)]
    )
    assert load(tmp_path / "set").groups is None


def test_people_above_the_classes_need_a_choice(tmp_path, load, refusal):
    save_all(tmp_path / "set", [f"patient{person}/{label}/1.png" for person in range(3) for label in "ab"])
    assert "target=last" in refusal(load, tmp_path / "set")
    dataset = load(tmp_path / "set", target="last")
    assert (dataset.classes, dataset.groups.tolist()) == (("a", "b"), [0, 0, 1, 1, 2, 2])


@pytest.mark.parametrize(
    ("train", "test", "other"),
    [
        ("train/{}", "test/{}", "notes"),
        ("seg_train/seg_train/{}", "seg_test/seg_test/{}", "seg_pred/seg_pred"),
        ("set/Training/{}", "set/valid/{}", "set/test/images"),
        ("{}/train", "{}/test", "pred"),
    ],
)
def test_train_beside_test_is_a_given_split(train, test, other, tmp_path, load):
    files = [f"{part.format(label)}/1.png" for part in (train, test) for label in ("ant", "bee")]
    save_all(tmp_path / "set", [*files, f"{other}/1.png"])
    dataset = load(tmp_path / "set")
    assert dataset.classes == ("ant", "bee")
    assert_array_equal(dataset.features[:, 0], range(4))
    assert_array_equal(dataset.test_rows, [2, 3])


def test_an_unlabelled_test_folder_is_no_class_and_a_class_named_train_is_no_split(tmp_path, load):
    save_all(tmp_path / "one", ["train/ant/1.png", "train/bee/1.png", "test/1.png"])
    save_all(tmp_path / "other", ["train/1.png", "car/1.png"])
    for folder, classes in (("one", ("ant", "bee")), ("other", ("car", "train"))):
        dataset = load(tmp_path / folder)
        assert (dataset.classes, dataset.test_rows) == (classes, None)


def test_a_test_folder_can_be_named(tmp_path, load, refusal):
    save_all(tmp_path, ["old/ant/1.png", "old/bee/1.png", "new/bee/1.png", "flat/1.png"])
    dataset = load(tmp_path / "old", test=str(tmp_path / "new"))
    assert (dataset.labels.tolist(), dataset.test_rows.tolist()) == ([0, 1, 1], [2])
    assert "elmbench predict" in refusal(load, tmp_path / "old", test=str(tmp_path / "flat"))
    assert "Leave out order=" in refusal(load, tmp_path / "old", order="date")


@pytest.mark.parametrize(
    ("path", "n_people", "is_grouped"),
    [
        ("{kind}/P{person:02}/{take}.png", 6, True),
        ("{kind}/P{person:02}_slice{take}.png", 12, True),
        ("{kind}/cam{person}_{take}.png", 4, False),
        ("c{person}/c{person}_{take}.png", 12, False),
        ("c{person}/session{take}/1.png", 6, False),
    ],
)
def test_numbered_folders_and_prefixes_are_people_unless_they_are_few_or_the_classes(
    path, n_people, is_grouped, tmp_path, load
):
    people = np.repeat(range(n_people), 2)
    save_all(
        tmp_path / "set",
        [path.format(kind="ab"[own % 2], person=own, take=row % 2) for row, own in enumerate(people)],
    )
    dataset = load(tmp_path / "set")
    assert_array_equal(dataset.groups, people[dataset.features[:, 0].astype(int)] if is_grouped else None)


def test_a_misnamed_file_does_not_turn_the_classes_into_groups(tmp_path, load):
    files = [f"subject{person}/subject{person}_{take}.png" for person in range(4) for take in range(3)]
    save_all(tmp_path / "set", [*files, "subject1/subject2_9.png"])
    assert load(tmp_path / "set").groups is None


def test_numbered_folders_around_named_ones_need_a_choice(tmp_path, load, refusal):
    save_all(tmp_path / "set", [f"P{person}/{kind}/1.png" for person in range(6) for kind in ("ill", "well")])
    assert "target=first" in refusal(load, tmp_path / "set")
    dataset = load(tmp_path / "set", target="last")
    assert (dataset.classes, dataset.groups.max()) == (("ill", "well"), 5)
