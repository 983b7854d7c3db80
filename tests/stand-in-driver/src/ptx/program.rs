//! A module, lowered to one list of instructions.
//!
//! No function calls itself, so each has registers and local memory of its own for the whole thread.

use std::collections::HashMap;
use std::ops::Range;

use super::instruction::{Instruction, Operation, Register, window};
use super::syntax::{self, Function, Operand, Parsed, Statement, Variable};

/// The registers that a launch fills, from 1 on. Register 0 is always 0.
pub const SPECIAL: [&str; 14] = [
    "%tid.x",
    "%tid.y",
    "%tid.z",
    "%ntid.x",
    "%ntid.y",
    "%ntid.z",
    "%ctaid.x",
    "%ctaid.y",
    "%ctaid.z",
    "%nctaid.x",
    "%nctaid.y",
    "%nctaid.z",
    "%laneid",
    "WARP_SZ",
];

/// Where shared memory that a launch sizes begins: after the most that a module may declare.
pub const DYNAMIC_SHARED: usize = 48 << 10;

#[derive(Clone)]
pub struct Entry {
    pub(super) start: usize,
    /// Where each is in local memory.
    pub parameters: Vec<Range<usize>>,
}

#[derive(Default)]
pub struct Program {
    pub(super) instructions: Vec<Instruction>,
    /// Each instruction's opcode, for errors.
    pub(super) opcodes: Vec<String>,
    /// As a thread starts with them.
    pub(super) registers: Vec<u64>,
    pub(super) local_bytes: usize,
    pub shared_bytes: usize,
    pub(super) variables: Vec<u8>,
    named_variables: HashMap<String, Range<usize>>,
    entries: HashMap<String, Entry>,
}

/// What a call needs of its function.
struct Callee {
    start: Register,
    way_back: Register,
    /// Its results, and then its parameters.
    slots: Vec<Range<usize>>,
}

#[derive(Default)]
struct Lowering<'a> {
    program: Program,
    constants: HashMap<u64, Register>,
    /// Each variable's address, or each label's place, is a register's value.
    names: HashMap<&'a str, Register>,
    callees: HashMap<&'a str, Callee>,
}

impl Program {
    pub fn new(text: &str) -> Parsed<Self> {
        // A hint to the cache, whose colons would be taken for a label's.
        let text = text.replace(".L2::256B", "");
        let module = syntax::parse(&text)?;
        let mut lowering = Lowering::default();
        lowering.constant(0);
        for name in SPECIAL {
            lowering.register(name);
        }
        for variable in &module.variables {
            lowering.declare(variable);
        }
        module.functions.iter().for_each(|function| lowering.announce(function));
        module.functions.iter().try_for_each(|function| lowering.define(function))?;
        match lowering.program.entries.len() {
            0 => Err("it has no kernel".into()),
            _ => Ok(lowering.program),
        }
    }

    pub fn entry(&self, name: &str) -> Option<&Entry> {
        self.entries.get(name)
    }

    /// A `__device__` variable's first value.
    pub fn variable(&self, name: &str) -> Option<&[u8]> {
        self.named_variables.get(name).map(|range| &self.variables[range.clone()])
    }
}

impl<'a> Lowering<'a> {
    fn fresh(&mut self, value: u64) -> Register {
        self.program.registers.push(value);
        self.program.registers.len() as Register - 1
    }

    fn constant(&mut self, value: u64) -> Register {
        let known = self.constants.get(&value).copied();
        let register = known.unwrap_or_else(|| self.fresh(value));
        *self.constants.entry(value).or_insert(register)
    }

    fn register(&mut self, name: &'a str) -> Register {
        let known = self.names.get(name).copied();
        // A register that is read before it is written should not pass for 0.
        let register = known.unwrap_or_else(|| self.fresh(0xCDCD_CDCD_CDCD_CDCD));
        *self.names.entry(name).or_insert(register)
    }

    fn declare(&mut self, variable: &Variable<'a>) -> Range<usize> {
        let program = &mut self.program;
        let place = |used: usize| {
            let start = used.next_multiple_of(variable.alignment.max(1));
            start..start + variable.bytes
        };
        let (range, window) = match variable.space {
            ".shared" if variable.is_extern => (place(DYNAMIC_SHARED), 0),
            ".shared" => {
                let range = place(program.shared_bytes);
                program.shared_bytes = range.end;
                (range, 0)
            }
            ".global" | ".const" => {
                let range = place(program.variables.len());
                program.variables.resize(range.start, 0);
                program.variables.extend(&variable.initial);
                program.variables.resize(range.end, 0);
                program.named_variables.insert(variable.name.into(), range.clone());
                (range, window::VARIABLES)
            }
            _ => {
                let range = place(program.local_bytes);
                program.local_bytes = range.end;
                (range, 0)
            }
        };
        let address = self.constant(window + range.start as u64);
        self.names.insert(variable.name, address);
        range
    }

    fn announce(&mut self, function: &Function<'a>) {
        // A launch's buffer has the parameters at these same distances.
        self.program.local_bytes = self.program.local_bytes.next_multiple_of(16);
        let variables = function.results.iter().chain(&function.parameters);
        let slots = variables.map(|variable| self.declare(variable)).collect();
        let callee = Callee { start: self.fresh(0), way_back: self.fresh(0), slots };
        self.callees.insert(function.name, callee);
    }

    fn mark(&mut self, label: Register) {
        self.program.registers[label as usize] = self.program.instructions.len() as u64;
    }

    fn define(&mut self, function: &Function<'a>) -> Parsed<()> {
        let outer = self.names.clone();
        let Callee { start, way_back, ref slots } = self.callees[function.name];
        if function.is_entry {
            let entry = Entry { start: self.program.instructions.len(), parameters: slots.clone() };
            self.program.entries.insert(function.name.into(), entry);
        }
        // Functions may give theirs the same names.
        let variables = function.results.iter().chain(&function.parameters);
        for (variable, slot) in variables.zip(slots.clone()) {
            let address = self.constant(slot.start as u64);
            self.names.insert(variable.name, address);
        }
        self.mark(start);
        let last = Statement::Instruction { guard: None, opcode: "ret", operands: Vec::new() };
        for statement in function.body.iter().chain([&last]) {
            match statement {
                Statement::Variable(variable) => drop(self.declare(variable)),
                Statement::Label(name) => {
                    let label = self.register(name);
                    self.mark(label);
                }
                Statement::Instruction { guard, opcode, operands } => {
                    let mut instruction = Instruction::of(opcode)?;
                    instruction.guard = match guard {
                        Some(Operand::Name(name)) => (self.register(name), true),
                        Some(Operand::Not(name)) => (self.register(name), false),
                        _ => (0, false),
                    };
                    match instruction.operation {
                        _ if opcode.starts_with("ret") && function.is_entry => {
                            instruction.operation = Operation::Exit;
                            self.push(instruction, opcode, &[]);
                        }
                        _ if opcode.starts_with("ret") => {
                            self.push(instruction, opcode, &[way_back])
                        }
                        Operation::Call => self.call(instruction, operands)?,
                        _ => self.plain(instruction, opcode, operands)?,
                    }
                }
            }
        }
        self.names = outer;
        Ok(())
    }

    fn push(&mut self, mut instruction: Instruction, opcode: &str, operands: &[Register]) {
        instruction.operands[..operands.len()].copy_from_slice(operands);
        self.program.instructions.push(instruction);
        self.program.opcodes.push(opcode.into());
    }

    fn flatten(&mut self, operand: &Operand<'a>, out: &mut Vec<Register>) -> Parsed<()> {
        match operand {
            Operand::Name(name) => {
                let is_special = name.contains("clock") || name.contains("timer");
                if name.starts_with('%') && is_special {
                    return Err(format!("the interpreter lacks {name}"));
                }
                out.push(self.register(name));
            }
            Operand::Number(bits) => out.push(self.constant(*bits)),
            Operand::List(parts) => parts.iter().try_for_each(|part| self.flatten(part, out))?,
            Operand::Not(name) => {
                return Err(format!("the interpreter lacks !{name} as an operand"));
            }
        }
        Ok(())
    }

    fn plain(
        &mut self,
        mut instruction: Instruction,
        opcode: &str,
        operands: &[Operand<'a>],
    ) -> Parsed<()> {
        let mut parts = vec![Vec::new(); operands.len()];
        for (operand, part) in operands.iter().zip(&mut parts) {
            self.flatten(operand, part)?;
        }
        // What some forms leave out is filled in, so that every operand has one place.
        if opcode.starts_with("red") {
            parts.insert(0, vec![self.register("_")]);
        }
        match (instruction.operation, &mut parts[..]) {
            (Operation::Load(_) | Operation::Atomic(..), [_, address, ..])
            | (Operation::Store(_), [address, ..]) => address.resize(2, 0),
            (Operation::Warp(_), [results, _, ..]) => results.resize(2, self.register("_")),
            (_, [whole, vector]) if opcode.starts_with("mov") && vector.len() > whole.len() => {
                (instruction.operation, instruction.count) = (Operation::Pack, vector.len() as u8);
            }
            (_, [vector, _]) if opcode.starts_with("mov") && vector.len() > 1 => {
                (instruction.operation, instruction.count) =
                    (Operation::Unpack, vector.len() as u8);
            }
            (Operation::Compute(_), [results, ..]) if results.len() > 1 => {
                return Err(format!("the interpreter lacks {opcode} with two results"));
            }
            _ => {}
        }
        self.push(instruction, opcode, &parts.concat());
        Ok(())
    }

    fn call(&mut self, instruction: Instruction, operands: &[Operand<'a>]) -> Parsed<()> {
        let (mut results, mut arguments, mut name) = (Vec::new(), Vec::new(), None);
        for operand in operands {
            match (operand, name) {
                (Operand::Name(callee), _) => name = Some(*callee),
                (_, None) => self.flatten(operand, &mut results)?,
                _ => self.flatten(operand, &mut arguments)?,
            }
        }
        let callee = name.and_then(|name| self.callees.get(name));
        let Callee { start, way_back, ref slots } =
            *callee.ok_or_else(|| format!("the function {name:?} is not defined"))?;
        let slots = slots.clone();
        let slots: Vec<_> = slots
            .iter()
            .map(|slot| [slot.start, slot.len()].map(|value| self.constant(value as u64)))
            .collect();
        let copy = Instruction { operation: Operation::CopyLocal, ..instruction };
        for (&from, &[to, len]) in arguments.iter().zip(&slots[results.len()..]) {
            self.push(copy.clone(), "call", &[to, from, len]);
        }
        self.push(instruction, "call", &[start, way_back]);
        for (&to, &[from, len]) in results.iter().zip(&slots) {
            self.push(copy.clone(), "call", &[to, from, len]);
        }
        Ok(())
    }
}
