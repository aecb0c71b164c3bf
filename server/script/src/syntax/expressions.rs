//! Operators and literals, of scripts and of `#{…}`.

use super::{Expression, Form, Operator, Prefix, Segment, lexer::Token, parser::Parser};
use crate::{
    Error, Result, Text,
    value::{Type, Value},
};

#[derive(Clone, Copy)]
enum Infix {
    Or,
    And,
    InstanceOf,
    Plain(Operator),
}

/// Each operator's sign, its word in `#{…}`, and how tightly it binds.
const INFIXES: [(&str, &str, u8, Infix); 20] = {
    use {Infix::Plain, Operator::*};
    [
        ("||", "or", 1, Infix::Or),
        ("&&", "and", 2, Infix::And),
        ("|", "|", 3, Plain(BitOr)),
        ("^", "^", 4, Plain(BitXor)),
        ("&", "&", 5, Plain(BitAnd)),
        ("==", "eq", 6, Plain(Equal)),
        ("!=", "ne", 6, Plain(NotEqual)),
        ("<", "lt", 7, Plain(Less)),
        ("<=", "le", 7, Plain(LessOrEqual)),
        (">", "gt", 7, Plain(Greater)),
        (">=", "ge", 7, Plain(GreaterOrEqual)),
        ("instanceof", "instanceof", 7, Infix::InstanceOf),
        ("<<", "<<", 8, Plain(ShiftLeft)),
        (">>", ">>", 8, Plain(ShiftRight)),
        (">>>", ">>>", 8, Plain(ShiftUnsigned)),
        ("+", "+", 9, Plain(Add)),
        ("-", "-", 9, Plain(Subtract)),
        ("*", "*", 10, Plain(Multiply)),
        ("/", "div", 10, Plain(Divide)),
        ("%", "mod", 10, Plain(Remainder)),
    ]
};

impl Parser<'_> {
    pub fn expression(&mut self) -> Result<Expression> {
        self.nested(|parser| {
            let left = parser.binary(1)?;
            if parser.lexeme(0).follows_tag { Ok(left) } else { parser.choice_or_assignment(left) }
        })
    }

    fn choice_or_assignment(&mut self, left: Expression) -> Result<Expression> {
        let at = self.at();
        if self.accept("?") {
            let then = self.expression()?;
            self.expect(":")?;
            return Ok(Expression { at, form: Form::Choose(left.into(), then.into(), self.expression()?.into()) });
        }
        let Some(sign) = self.spelling(0).strip_suffix('=') else { return Ok(left) };
        if self.is_expression_language() {
            return Err(Error::new("an expression cannot assign; compare with `==`").at(at));
        }
        let operator = INFIXES.iter().find_map(|infix| match infix {
            (known, _, _, Infix::Plain(operator)) if *known == sign => Some(*operator),
            _ => None,
        });
        self.next += 1;
        Ok(Expression { at, form: Form::Assign(operator, assignable(left)?, self.expression()?.into()) })
    }

    /// An expression whose operators bind at least as tightly as `least`.
    fn binary(&mut self, least: u8) -> Result<Expression> {
        let (mut left, depth) = (self.unary()?, self.depth);
        loop {
            let (at, next, has_words) = (self.at(), self.spelling(0), self.is_expression_language());
            let found = INFIXES.iter().find(|(sign, word, ..)| *sign == next || has_words && *word == next);
            let Some(&(_, _, power, infix)) = found.filter(|infix| infix.2 >= least && !self.lexeme(0).follows_tag)
            else {
                self.depth = depth;
                return Ok(left);
            };
            self.next += 1;
            self.descend()?;
            let form = match (infix, &left.form) {
                (Infix::Or, _) => Form::Or(left.into(), self.binary(power + 1)?.into()),
                (Infix::And, _) => Form::And(left.into(), self.binary(power + 1)?.into()),
                (Infix::InstanceOf, _) => {
                    let class = self.type_name().ok_or_else(|| self.unexpected("a class"))?;
                    class.resolve().map(|_| Form::InstanceOf(left.into(), class.name.to_owned()))?
                }
                (Infix::Plain(Operator::Equal), Form::Name(name)) if self.accept("void") => Form::IsVoid(name.clone()),
                (Infix::Plain(Operator::NotEqual), Form::Name(name)) if self.accept("void") => {
                    Form::Unary(Prefix::Not, Expression { at, form: Form::IsVoid(name.clone()) }.into())
                }
                (Infix::Plain(operator), _) => Form::Binary(operator, left.into(), self.binary(power + 1)?.into()),
            };
            left = Expression { at, form };
        }
    }

    fn unary(&mut self) -> Result<Expression> {
        let (at, is_script) = (self.at(), !self.is_expression_language());
        let operand = |parser: &mut Self| parser.nested(Self::unary).map(Box::new);
        let prefix = match self.spelling(0) {
            "-" => Prefix::Minus,
            "+" => Prefix::Plus,
            "!" => Prefix::Not,
            "~" => Prefix::Complement,
            "not" if !is_script => Prefix::Not,
            "empty" if !is_script => Prefix::Empty,
            sign @ ("++" | "--") if is_script => {
                self.next += 1;
                return increment(at, sign, *operand(self)?, false);
            }
            "(" if is_script => match self.cast() {
                Some(kind) => return Ok(Expression { at, form: Form::Cast(kind, operand(self)?) }),
                None => return self.postfix(),
            },
            _ => return self.postfix(),
        };
        self.next += 1;
        Ok(Expression { at, form: Form::Unary(prefix, operand(self)?) })
    }

    fn cast(&mut self) -> Option<Type> {
        let start = self.next;
        self.next += 1;
        let kind = self.type_name().and_then(|name| name.resolve().ok()).filter(|_| self.accept(")"));
        if kind.is_none() {
            self.next = start;
        }
        kind
    }

    fn postfix(&mut self) -> Result<Expression> {
        let (mut left, depth) = (self.primary()?, self.depth);
        while !self.lexeme(0).follows_tag {
            let (at, sign) = (self.at(), self.spelling(0));
            left = match sign {
                "." if self.accept(sign) => self.member(left)?,
                "[" if self.accept(sign) => {
                    let index = self.expression()?;
                    self.expect("]")?;
                    Expression { at, form: Form::Index(left.into(), index.into()) }
                }
                "++" | "--" if !self.is_expression_language() && self.accept(sign) => increment(at, sign, left, true)?,
                _ => break,
            };
            self.descend()?;
        }
        self.depth = depth;
        Ok(left)
    }

    fn primary(&mut self) -> Result<Expression> {
        let at = self.at();
        let form = match () {
            () if matches!(self.peek(0), Token::Number(_) | Token::Char(_) | Token::Hole(_) | Token::Quoted(_)) => {
                self.literal()
            }
            () if self.accept("null") => Form::Constant(Value::Null),
            () if self.accept("true") => Form::Constant(true.into()),
            () if self.accept("false") => Form::Constant(false.into()),
            () if self.accept("(") => return self.expression().and_then(|inner| self.expect(")").map(|()| inner)),
            () if self.is_expression_language() && self.accept("[") => {
                Form::Items(None, self.list("]", Self::expression)?)
            }
            () if self.accept("new") => self.creation()?,
            () if self.is_name(0) => self.named()?,
            () => return Err(self.unexpected("a value")),
        };
        Ok(Expression { at, form })
    }

    fn literal(&mut self) -> Form {
        match self.take() {
            Token::Number(number) => Form::Constant(Value::Number(number)),
            Token::Char(unit) => Form::Constant(Value::Char { unit, is_data: false }),
            Token::Hole(hole) => Form::Hole(hole),
            Token::Quoted(segments) => match &segments[..] {
                [Segment::Code(code)] => Form::Constant(Text::code(code).into()),
                _ => Form::Quoted(segments),
            },
            _ => Form::Constant(Value::Null),
        }
    }

    /// An expression, or for an array its items in braces.
    pub fn initializer(&mut self, element: Type, dimensions: usize) -> Result<Expression> {
        let at = self.at();
        if dimensions == 0 || !self.accept("{") {
            return self.expression();
        }
        let items = self.nested(|parser| parser.list("}", |parser| parser.initializer(element, dimensions - 1)))?;
        Ok(Expression { at, form: Form::Items(Some(if dimensions == 1 { element } else { Type::Any }), items) })
    }
}

fn assignable(target: Expression) -> Result<Box<Expression>> {
    match target.form {
        Form::Name(_) | Form::Index(..) => Ok(target.into()),
        _ => Err(Error::new("only a variable or an array's item can be assigned to").at(target.at)),
    }
}

fn increment(at: usize, sign: &str, target: Expression, gives_old: bool) -> Result<Expression> {
    let by = if sign == "++" { 1 } else { -1 };
    Ok(Expression { at, form: Form::Increment { target: assignable(target)?, by, gives_old } })
}
