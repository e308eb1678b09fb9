//! One deserializer for all formats, once they are parsed into a tree.

use serde::de::value::{MapAccessDeserializer, MapDeserializer, SeqDeserializer};
use serde::de::{DeserializeOwned, Deserializer, Error as _, IntoDeserializer, Visitor};
use serde_json::{Error, Map, Value};

/// As `serde_json::from_value`, but a struct is read only from an object and a name only from a string.
pub fn decode<T: DeserializeOwned>(tree: Value) -> Result<T, Error> {
    T::deserialize(Tree(tree))
}

/// For a flattened field, whose type serde would otherwise read through a deserializer of its own.
pub(crate) fn flattened<'de, T: DeserializeOwned, D: Deserializer<'de>>(fields: D) -> Result<T, D::Error> {
    decode(Value::Object(serde::Deserialize::deserialize(fields)?)).map_err(D::Error::custom)
}

struct Tree(Value);

type Items = SeqDeserializer<Box<dyn Iterator<Item = Tree>>, Error>;
type Fields<'de> = MapDeserializer<'de, Box<dyn Iterator<Item = (Tree, Tree)>>, Error>;

impl Tree {
    #[inline(never)]
    fn text(self) -> Result<String, Error> {
        let Value::String(text) = self.0 else { return Err(Error::custom("expected a string")) };
        Ok(text)
    }

    #[inline(never)]
    fn items(self) -> Result<Items, Error> {
        let Value::Array(items) = self.0 else { return Err(Error::custom("expected a list")) };
        Ok(SeqDeserializer::new(Box::new(items.into_iter().map(Self))))
    }

    /// A bare name is a variant that holds nothing.
    #[inline(never)]
    fn fields<'de>(self, of_enum: bool) -> Result<Fields<'de>, Error> {
        let fields = match self.0 {
            Value::Object(fields) => fields,
            Value::String(name) if of_enum => Map::from_iter([(name, Value::Null)]),
            _ => return Err(Error::custom("expected an object")),
        };
        Ok(MapDeserializer::new(Box::new(fields.into_iter().map(|(name, value)| (Self(name.into()), Self(value))))))
    }
}

impl IntoDeserializer<'_, Error> for Tree {
    type Deserializer = Self;

    fn into_deserializer(self) -> Self {
        self
    }
}

impl<'de> Deserializer<'de> for Tree {
    type Error = Error;

    serde::forward_to_deserialize_any! {
        bool i8 i16 i32 i64 i128 u8 u16 u32 u64 u128 f32 f64 char bytes byte_buf unit unit_struct
    }

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        match self.0 {
            Value::Null => visitor.visit_unit(),
            Value::Bool(value) => visitor.visit_bool(value),
            Value::Number(number) => number.deserialize_any(visitor),
            Value::String(text) => visitor.visit_string(text),
            Value::Array(_) => self.deserialize_seq(visitor),
            Value::Object(_) => self.deserialize_map(visitor),
        }
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        if self.0.is_null() { visitor.visit_none() } else { visitor.visit_some(self) }
    }

    fn deserialize_string<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        visitor.visit_string(self.text()?)
    }

    fn deserialize_str<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        self.deserialize_string(visitor)
    }

    fn deserialize_identifier<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        self.deserialize_string(visitor)
    }

    fn deserialize_seq<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        visitor.visit_seq(self.items()?)
    }

    fn deserialize_tuple<V: Visitor<'de>>(self, _: usize, visitor: V) -> Result<V::Value, Error> {
        self.deserialize_seq(visitor)
    }

    fn deserialize_tuple_struct<V: Visitor<'de>>(self, _: &str, _: usize, visitor: V) -> Result<V::Value, Error> {
        self.deserialize_seq(visitor)
    }

    fn deserialize_map<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        visitor.visit_map(self.fields(false)?)
    }

    fn deserialize_struct<V: Visitor<'de>>(self, _: &str, _: &[&str], visitor: V) -> Result<V::Value, Error> {
        self.deserialize_map(visitor)
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(self, _: &str, visitor: V) -> Result<V::Value, Error> {
        visitor.visit_newtype_struct(self)
    }

    fn deserialize_enum<V: Visitor<'de>>(self, _: &str, _: &[&str], visitor: V) -> Result<V::Value, Error> {
        visitor.visit_enum(MapAccessDeserializer::new(self.fields(true)?))
    }

    fn deserialize_ignored_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        visitor.visit_unit()
    }
}
