//! Seats, teleporters, links, billboards and constraints.

use super::*;

#[test]
fn a_seat_is_on_the_cushion_whatever_its_scale_and_is_left_in_front() {
    let mut visit = Visit::new(
        "[[node]]
        name = 'Chair'
        position = [2, 0, 0]
        rotation = [0, 90, 0]
        scale = 0.01
        seat = {}
        node = [
          { name = 'Cushion', position = [0, 20, 0], shape = { type = 'box', size = [50, 40, 60] } },
          { name = 'Back', position = [0, 50, -25], shape = { type = 'box', size = [50, 100, 10] } },
        ]",
    );
    visit.click("Back").unwrap();
    assert_near(visit.position(), [2.0, 0.5, 0.0]);
    assert_near(visit.rotation() * Vec3::Z, [1.0, 0.0, 0.0]);
    assert_near(
        visit.sees(|world| world.find("Seat").unwrap().world_matrix().to_scale_rotation_translation().0),
        [1.0; 3],
    );
    visit.assert_settled();
    visit.edit("[2, 0, 0]", "[3, 0, 0]");
    assert!(visit.seat().is_some());
    visit.jump().unwrap();
    assert_near(visit.position(), [3.7, 0.0, 0.0]);
    visit.assert_settled();
}

#[test]
fn two_teleporters_lead_to_each_other_without_sending_anyone_straight_back() {
    let visit = Visit::new(
        "node = [
          { name = 'Here', position = [5, 0, 0], shape = { type = 'plane' }, teleport = { to = 'There' } },
          { name = 'There', position = [0, 10, 0], rotation = [0, 90, 0], shape = { type = 'plane' }, teleport = { to = 'Here' } },
        ]",
    );
    visit.walk_to(Vec3::X * 5.0).unwrap();
    let arrival = visit.position();
    assert!(arrival.y == 10.0 && (1.0..2.0).contains(&arrival.x) && arrival.z.abs() < 1e-4, "{arrival}");
    visit.walk_to(arrival).unwrap();
    assert_eq!(visit.position(), arrival);
    visit.walk_to(Vec3::Y * 10.0).unwrap();
    assert_eq!(visit.position().y, 0.0);
    visit.assert_settled();
}

#[test]
fn a_click_teleports_only_the_one_who_clicked_and_leaves_them_upright() {
    let mut visit = Visit::new(
        "[[node]]
        name = 'Roof'
        position = [1, 20, 3]
        rotation = [30, 90, 0]
        [[node]]
        name = 'Lift'
        BOX
        teleport = { to = 'Roof', click = true }",
    );
    let other = visit.studio.world.join();
    visit.keeps(|visit| {
        visit.walk_to(Vec3::ZERO).and_then(|()| visit.click("Lift")).unwrap();
        is_near(visit.position(), [1.0, 20.0, 3.0]) && is_near(visit.rotation() * Vec3::Z, [1.0, 0.0, 0.0])
    });
    assert_eq!(other.position(), Vec3::ZERO);
}

#[test]
fn a_link_opens_once_for_a_click_beside_a_button() {
    let visit = Visit::new(
        "node = [{ name = 'Lamp' }, { name = 'Poster', BOX, link = { url = 'https://example.org/a?b=c' }, button = { toggle = 'Lamp' } }]",
    );
    visit.click("Poster").unwrap();
    assert_eq!((visit.opened_links(), visit.shows("Lamp")), (vec!["https://example.org/a?b=c".to_owned()], false));
}

#[test]
fn a_billboard_faces_each_viewer_and_is_let_go_again() {
    let mut visit = Visit::new("[[node]]\nname = 'Sign'\nposition = [0, 5, 0]\nbillboard = { upright = true }");
    let other = visit.studio.world.join();
    visit.walk_to(Vec3::X * 4.0).unwrap();
    other.walk_to(Vec3::Z * 4.0).unwrap();
    assert_near(visit.turn("Sign") * Vec3::NEG_Z, [1.0, 0.0, 0.0]);
    assert_near(other.sees(|world| world.find("Sign").unwrap().rotation()) * Vec3::NEG_Z, [0.0, 0.0, 1.0]);
    visit.assert_settled();
    visit.edit("billboard = { upright = true }", "");
    assert_near(visit.turn("Sign") * Vec3::Z, [0.0, 0.0, 1.0]);
}

#[test]
fn constraints_tie_what_they_name_and_nothing_else() {
    let visit = Visit::new(
        "[[node]]
        name = 'A'
        position = [1, 0, 0]
        scale = 2
        [[node]]
        name = 'B'
        position = [0, 0, 8]
        scale = 4
        [[node]]
        name = 'Group'
        position = [0, 3, 0]
        node = [
          { name = 'Child', position = [1, -3, 1], constraint = { to = 'A', keep_offset = true } },
          { name = 'Beside', position = [1, -2, 0], constraint = { type = 'position', to = 'A', keep_offset = true } },
          { name = 'Turned', constraint = { type = 'rotation', to = 'A' } },
          { name = 'Sized', constraint = { type = 'scale', to = ['A', 'B'] } },
          { name = 'Aimed', constraint = { type = 'aim', to = 'A', axis = [0, 1, 0], up = [0, 0, 1] } },
          { name = 'Between', constraint = { to = ['A', 'B'], weights = [3, 1] } },
          { name = 'Weak', constraint = { type = 'position', to = 'B', weight = 0.25 } },
        ]",
    );
    assert_near(visit.place("Child"), [1.0, 0.0, 1.0]);
    visit.assert_settled();
    visit.move_slot("A", Vec3::new(4.0, 3.0, 0.0), Quat::from_rotation_y(90_f32.to_radians()));
    for (name, expected) in [
        ("Child", [5.0, 3.0, 0.0]),
        ("Beside", [4.0, 4.0, 0.0]),
        ("Turned", [0.0, 3.0, 0.0]),
        ("Between", [3.0, 2.25, 2.0]),
        ("Weak", [0.0, 2.25, 2.0]),
    ] {
        assert!(is_near(visit.place(name), expected), "{name} is at {}", visit.place(name));
    }
    assert_eq!(
        ["Child", "Beside", "Turned", "Between"].map(|name| (visit.degrees(name) * 2.0).round()),
        [180.0, 0.0, 180.0, 135.0]
    );
    assert_near(visit.sees(|world| world.find("Sized").unwrap().scale()), [3.0; 3]);
    assert_near(visit.turn("Aimed") * Vec3::Y, [1.0, 0.0, 0.0]);
    assert_near(visit.turn("Aimed") * Vec3::Z, [0.0, 1.0, 0.0]);
}
