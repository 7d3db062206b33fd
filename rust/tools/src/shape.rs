//! What a type looks like in JSON, and its JSON Schema, which is written while compiling.

pub enum Shape {
    Boolean,
    Integer(i64, i64),
    Number,
    /// With its most bytes.
    Text(usize),
    Choice(&'static [&'static str]),
    List(&'static Shape, usize),
    Optional(&'static Shape),
    Object(&'static [Member]),
}

pub struct Member {
    pub name: &'static str,
    pub description: &'static str,
    pub shape: &'static Shape,
}

/// A field's name in JSON.
pub const fn plain(identifier: &'static str) -> &'static str {
    match identifier.as_bytes() {
        [b'r', b'#', ..] => identifier.split_at(2).1,
        _ => identifier,
    }
}

/// Text that always ends in a NUL. `len` also counts what had no room.
pub struct Text<const N: usize> {
    pub bytes: [u8; N],
    pub len: usize,
}

impl<const N: usize> Text<N> {
    pub const EMPTY: Self = Self {
        bytes: [0; N],
        len: 0,
    };

    pub const fn schema(shape: &Shape) -> Self {
        let mut text = Self::EMPTY;
        text.put("{").keywords(shape).put("}");
        text
    }

    const fn byte(&mut self, byte: u8) {
        if self.len + 1 < N {
            self.bytes[self.len] = byte;
        }
        self.len += 1;
    }

    pub const fn put(&mut self, text: &str) -> &mut Self {
        let mut rest = text.as_bytes();
        while let [first, others @ ..] = rest {
            self.byte(*first);
            rest = others;
        }
        self
    }

    const fn quote(&mut self, text: &str) -> &mut Self {
        let mut rest = text.trim_ascii().as_bytes();
        self.put("\"");
        while let [first, others @ ..] = rest {
            if matches!(first, b'"' | b'\\') {
                self.byte(b'\\');
            }
            self.byte(if *first < b' ' { b' ' } else { *first });
            rest = others;
        }
        self.put("\"")
    }

    const fn number(&mut self, number: i64) -> &mut Self {
        if number < 0 {
            return self.put("-").number(-number);
        }
        if number >= 10 {
            self.number(number / 10);
        }
        self.byte(b'0' + (number % 10) as u8);
        self
    }

    const fn comma(&mut self, index: usize) -> &mut Self {
        self.put(if index > 0 { "," } else { "" })
    }

    /// A schema's members, without its braces.
    pub const fn keywords(&mut self, shape: &Shape) -> &mut Self {
        match *shape {
            Shape::Boolean => self.put(r#""type":"boolean""#),
            Shape::Number => self.put(r#""type":"number""#),
            Shape::Integer(min, max) => {
                self.put(r#""type":"integer","minimum":"#).number(min);
                self.put(r#","maximum":"#).number(max)
            }
            Shape::Text(max) => self
                .put(r#""type":"string","maxLength":"#)
                .number(max as i64),
            Shape::Choice(choices) => {
                self.put(r#""type":"string","enum":["#);
                let mut index = 0;
                while index < choices.len() {
                    self.comma(index).quote(choices[index]);
                    index += 1;
                }
                self.put("]")
            }
            Shape::List(item, max) => {
                self.put(r#""type":"array","items":{"#).keywords(item);
                self.put(r#"},"maxItems":"#).number(max as i64)
            }
            Shape::Optional(shape) => self.keywords(shape),
            Shape::Object(members) => self.object(members),
        }
    }

    const fn object(&mut self, members: &[Member]) -> &mut Self {
        self.put(r#""type":"object","properties":{"#);
        let mut index = 0;
        while index < members.len() {
            let member = &members[index];
            self.comma(index).quote(member.name).put(":{");
            self.keywords(member.shape).put(r#","description":"#);
            self.quote(member.description).put("}");
            index += 1;
        }
        self.put(r#"},"required":["#);
        let (mut rest, mut required) = (members, 0);
        while let [member, others @ ..] = rest {
            if !matches!(member.shape, Shape::Optional(_)) {
                self.comma(required).quote(member.name);
                required += 1;
            }
            rest = others;
        }
        self.put(r#"],"additionalProperties":false"#)
    }
}
