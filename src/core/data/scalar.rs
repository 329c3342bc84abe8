//! The types of number that files hold.

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Scalar {
    I8,
    U8,
    I16,
    U16,
    I32,
    U32,
    I64,
    U64,
    F32,
    F64,
}

/// Calls the macro `$with` on the Rust type of a scalar.
macro_rules! for_type_of {
    ($scalar:expr, $with:ident) => {
        match $scalar {
            Scalar::I8 => $with!(i8),
            Scalar::U8 => $with!(u8),
            Scalar::I16 => $with!(i16),
            Scalar::U16 => $with!(u16),
            Scalar::I32 => $with!(i32),
            Scalar::U32 => $with!(u32),
            Scalar::I64 => $with!(i64),
            Scalar::U64 => $with!(u64),
            Scalar::F32 => $with!(f32),
            Scalar::F64 => $with!(f64),
        }
    };
}

impl Scalar {
    pub const ALL: [Self; 10] =
        [Self::I8, Self::U8, Self::I16, Self::U16, Self::I32, Self::U32, Self::I64, Self::U64, Self::F32, Self::F64];

    /// Every whole number up to this is exact in an `f64`.
    pub const LARGEST_EXACT_WHOLE: f64 = (1u64 << 53) as f64;

    pub fn size(self) -> usize {
        match self {
            Self::I8 | Self::U8 => 1,
            Self::I16 | Self::U16 => 2,
            Self::I32 | Self::U32 | Self::F32 => 4,
            Self::I64 | Self::U64 | Self::F64 => 8,
        }
    }

    pub fn is_float(self) -> bool {
        matches!(self, Self::F32 | Self::F64)
    }

    /// The number at the start of `bytes`.
    #[inline(always)]
    pub fn read(self, bytes: &[u8], big_endian: bool) -> f64 {
        macro_rules! read {
            ($type:ty) => {{
                let bytes = *bytes.first_chunk().expect("the reader has checked the length");
                (if big_endian { <$type>::from_be_bytes(bytes) } else { <$type>::from_le_bytes(bytes) }) as f64
            }};
        }
        for_type_of!(self, read)
    }

    /// Fills `bytes`, which must have this type's size, in little-endian order. NaN becomes a whole number's zero.
    #[inline(always)]
    pub fn write(self, value: f64, bytes: &mut [u8]) {
        macro_rules! write {
            ($type:ty) => {
                bytes.copy_from_slice(&(value as $type).to_le_bytes())
            };
        }
        for_type_of!(self, write)
    }

    /// What is left of a value once it is stored in this type.
    #[inline(always)]
    pub fn stored(self, value: f64) -> f64 {
        macro_rules! stored {
            ($type:ty) => {
                value as $type as f64
            };
        }
        for_type_of!(self, stored)
    }

    pub fn holds(self, value: f64) -> bool {
        self.stored(value) == value || (value.is_nan() && self.is_float())
    }
}
