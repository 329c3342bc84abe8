//! The kinds of data, without the data.

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Kind {
    Points,
    Mesh,
    Flow,
    Splats,
    Grid,
    Lines,
    Particles,
}

impl Kind {
    /// As the command line and the library report it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Points => "points",
            Self::Mesh => "mesh",
            Self::Flow => "tets",
            Self::Splats => "splats",
            Self::Grid => "grid",
            Self::Lines => "lines",
            Self::Particles => "particles",
        }
    }
}

impl std::fmt::Display for Kind {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        out.write_str(self.name())
    }
}
