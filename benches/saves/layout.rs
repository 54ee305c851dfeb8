//! A world of tiles in groups, in no format's terms, and the edits that are made to it.

const TILES_PER_GROUP: usize = 99;
/// The meshes and materials that many tiles share. Each further one has a single user.
pub const COMMON_KINDS: usize = 20;
/// How often each edit can be made.
pub const ROUNDS: usize = 3;
/// Half the tiles have one of these names, so that siblings have namesakes.
const COMMON_NAMES: [&str; 5] = ["Rock", "Crate", "Fence", "Lamp", "Bush"];

#[derive(Clone)]
pub struct Tile {
    /// It stays the same through edits, and only Unity's files have it.
    pub number: usize,
    pub name: String,
    pub position: [f32; 3],
    /// Which mesh and material it has.
    pub kind: usize,
}

pub struct Layout {
    pub groups: Vec<Vec<Tile>>,
    /// For each kind.
    pub colours: Vec<[f32; 3]>,
    next_number: usize,
}

#[derive(Clone, Copy, Debug)]
pub enum Edit {
    Move,
    Rename,
    Insert,
    Reparent,
    Recolour,
    /// Of a tile with a mesh and a material of its own.
    Remove,
}

pub const EDITS: [Edit; 6] = [Edit::Move, Edit::Rename, Edit::Insert, Edit::Reparent, Edit::Recolour, Edit::Remove];

impl Layout {
    /// Each group is a hundred nodes.
    pub fn new(groups: usize) -> Self {
        let tile = |number: usize| Tile {
            number,
            name: COMMON_NAMES.get(number % 10).map_or_else(|| format!("Tile {number}"), |name| (*name).to_owned()),
            position: [(number % 250) as f32 * 1.5, 0.0, (number / 250) as f32 * 1.5],
            kind: number % COMMON_KINDS,
        };
        let group = |group: usize| (group * TILES_PER_GROUP..(group + 1) * TILES_PER_GROUP).map(tile).collect();
        let colours = (0..COMMON_KINDS).map(|kind| [0.5, kind as f32 / 32.0, 0.25]).collect();
        Self { groups: (0..groups).map(group).collect(), colours, next_number: groups * TILES_PER_GROUP }
    }

    /// With the tiles that [`Edit::Remove`] takes.
    pub fn with_rare_tiles(mut self) -> Self {
        for round in 0..ROUNDS {
            self.groups[round][50].kind = self.colours.len();
            self.colours.push([0.0, 0.0, round as f32 / 4.0]);
        }
        self
    }

    pub fn edit(&mut self, edit: Edit, round: usize) {
        let group = self.groups.len() / 2 + round;
        match edit {
            Edit::Move => self.groups[group][10].position[1] += 1.0,
            Edit::Rename => self.groups[group][20].name = format!("Renamed {round}"),
            Edit::Insert => {
                let position = [round as f32, 5.0, 0.0];
                self.groups[group]
                    .insert(30, Tile { number: self.next_number, name: "Rock".into(), position, kind: 1 });
                self.next_number += 1;
            }
            Edit::Reparent => {
                let tile = self.groups[group].remove(40);
                self.groups[group / 2].push(tile);
            }
            Edit::Recolour => self.colours[0][0] += 0.125,
            Edit::Remove => {
                self.colours.pop();
                self.groups.iter_mut().for_each(|tiles| tiles.retain(|tile| tile.kind < self.colours.len()));
            }
        }
    }
}
