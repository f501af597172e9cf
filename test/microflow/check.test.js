import { describe, expect, test } from 'vitest';
import { bindMicroflow } from '../../src/mdl/microflow/bind.ts';
import { Domain } from '../../src/mdl/model/domain.ts';
import { errorsOf, run } from '../support/mdl.js';

const { model: base } = run(`
  create enumeration M.State (Open, Closed);
  create constant M.Rate type Decimal default 1;
  create entity M.Book (Title: String(50), Copies: Integer, No: AutoNumber);
  create entity M.Atlas extends M.Book (Maps: Integer);
  create entity M.Loan (Fee: Decimal, Due: DateTime, State: Enumeration(M.State));
  create non-persistent entity M.Form (Text: String);
  create association M.Loan_Book from M.Loan to M.Book;
  create association M.Form_Book from M.Form to M.Book;
  create association M.Form_Loans from M.Form to M.Loan type ReferenceSet;
  create microflow M.Twice ($Number: Integer) returns Integer begin return 2 * $Number; end;
  create microflow M.Nothing () begin end;
`);

/** The body is line 2. */
const script = (body, returns = '') =>
  `create microflow M.F ($Book: M.Book, $Loans: list of M.Loan, $Loan: M.Loan, $Form: M.Form, $N: Integer) ${returns} begin\n${body}\nend;`;

function bound(body, returns) {
  const { model } = run(script(body, returns), base);
  return bindMicroflow(new Domain(model), model.find('microflow', 'M.F'));
}

describe('the check refuses, once and with its line,', () => {
  test.each([
    ['set $N = $Loen/Fee + 1;', 'Unknown variable $Loen. Did you mean $Loan?'],
    ['set $X = 1;', 'Unknown variable $X.'],
    ['if $N > 0 then declare $X Integer; end if; set $N = $X;', 'declared in a branch'],
    ['loop $I in $Loans begin end loop; commit $I;', 'declared in a branch or a loop'],
    ['set $N = $Book/Copie;', 'Unknown attribute or association Copie on M.Book. Did you mean Copies?'],
    ['set $N = $Book/Maps;', 'Maps on M.Book'],
    ['set $N = $Loans/Fee;', 'a list of M.Loan, which has no member Fee'],
    ['set $N = $Loan/M.Loan_Book/M.Loan/Copies;', 'leads to M.Book, not to M.Loan'],
    ['change $Book (Titel = 1);', 'Did you mean Title?'],
    ['change $Book (Title = 1);', 'Title must be a String, but this is an Integer. Use toString'],
    ['change $Book (No = 1);', 'AutoNumber'],
    ['change $Loan (Loan_Book = $Loan);', 'must be an object of M.Book'],
    ['change $Loan (State = M.State.Opne);', 'Did you mean Open?'],
    ["if $Loan/State = 'Late' then end if;", 'Unknown value Late of M.State'],
    ['change $Loans (Fee = 1);', 'needs an object, but $Loans is a list'],
    ['set $N = $N div 2;', '$N must be an Integer, but this is a Decimal. Use round'],
    ['set $N = sum($Loans/Fee);', '$N must be an Integer'],
    ['if $N then end if;', 'A condition must be a Boolean'],
    ["if $N = 'x' then end if;", 'cannot combine an Integer with a String'],
    ['set $Loan/Due = $Loan/Due + 1;', 'addDays'],
    ["set $N = if true then 1 else 'x';", '"then" gives an Integer, but "else" a String'],
    ['set $N = N;', 'Did you mean $N?'],
    ["set $N = lenght('x');", 'Did you mean length?'],
    ['set $Loan/Due = now();', '[%CurrentDateTime%]'],
    ['set $Loan/Due = [%Today%];', 'Unknown token'],
    ["set $Book/Title = substring('x');", 'takes 2 to 3 arguments, not 1'],
    ['set $Book/Title = trim($N);', 'Argument 1 of trim must be a String'],
    ['set $N = M.Twice(1);', 'cannot call a microflow'],
    ['set $N = @M.Rat;', 'Did you mean M.Rate?'],
    ['call microflow M.Twise(Number = 1);', 'Did you mean M.Twice?'],
    ['call microflow M.Twice(Numbr = 1);', 'has no parameter Numbr. Did you mean Number?'],
    ['call microflow M.Twice();', 'also needs Number'],
    ["call microflow M.Twice(Number = 'x');", 'The parameter Number must be an Integer'],
    ['$X = create M.Bok; change $X (A = 1); commit $X;', 'Did you mean M.Book?'],
    ['declare $X M.Book;', 'An object cannot be declared'],
    ['declare $X list of M.Book = empty;', 'A list cannot be declared'],
    ['add $Book to $Loans;', 'must be an object of M.Loan'],
    ['$X = filter($Loans, Fe > 1);', 'Did you mean Fee?'],
    ['$X = head($Book);', 'head needs a list'],
    ['$X = sum($Loans/State);', 'sum needs numbers'],
    ['retrieve $X from M.Loan where [Fee = $Book];', 'Fee cannot be compared with $Book'],
    ['retrieve $X from M.Loan where [Fee = $Fee];', 'Unknown variable $Fee'],
    ['retrieve $X from M.Loan where [length(Fee) = 1];', 'Fee must be a String'],
    ['retrieve $X from M.Loan sort by Fe;', 'Did you mean Fee?'],
    ['retrieve $X from M.Form;', 'is not stored'],
    ['retrieve $X from M.Loan limit 1; loop $I in $X begin end loop;', 'needs a list, but $X is an object'],
    ['split type $Book case M.Loan end split;', 'does not extend M.Book'],
    ['break;', 'outside a loop'],
    ['return 1;', 'has no "returns"'],
    ['return;', 'must return an Integer', 'returns Integer'],
    ["return 'x';", 'The result of M.F must be an Integer', 'returns Integer'],
    ['if $N > 0 then return 1; end if;', 'without a return', 'returns Integer'],
    ['loop $I in $Loans begin return 1; end loop;', 'without a return', 'returns Integer'],
    ['while true begin break; end while;', 'without a return', 'returns Integer'],
    ['case $Loan/State when Open then return 1; end case;', 'without a return', 'returns Integer'],
    ['commit $Book;', 'without a return', 'returns Integer as $Undeclared'],
  ])('%s', (body, message, returns) => {
    const errors = errorsOf(script(body, returns), base);
    expect(errors).toEqual([expect.stringContaining(message)]);
    expect(errors[0]).toMatch(/^2:/);
  });
});

describe('the check passes', () => {
  test.each([
    ['if $N > 0 then return 1; elsif $N < 0 then throw $N; else return empty; end if;', 'returns Decimal'],
    ['while true begin if $N > 0 then return 1; end if; end while;', 'returns Long'],
    ['case $Loan/State when Open then return 1; when Closed, (empty) then return 2; end case;', 'returns Integer'],
    [
      'split type $Book case M.Atlas cast $Atlas; return $Atlas/Maps; case M.Book return 0; end split;',
      'returns Integer',
    ],
    ['declare $Sum Integer = round($Loan/Fee) + floor(@M.Rate);', 'returns Integer as $Sum'],
    ['if $N > 0 then $X = create M.Atlas; else return empty; end if; return $X;', 'returns M.Book'],
    ['if $N > 0 then declare $X Integer = 1; else declare $X Integer = 2; end if; return $X;', 'returns Integer'],
    ['@excluded $X = create M.Gone; retrieve $L from M.Loan sort by M.Book.Title; clear $L;'],
    ["set $Loan/Due = addDays('[%CurrentDateTime%]', 1);"],
    ['merge again; commit $Book on error { join again; };'],
    ['retrieve $Forms from $Book/M.Form_Book; retrieve $All from $Book/Loan_Book; $Both = union($All, $Loans);'],
    ['change $Form (Form_Loans = $Loan); change $Form (M.Form_Loans = $Loans); add $Loan to $Form/M.Form_Loans;'],
    ["change $Loan (State = 'Open', Fee = $N); set $N = $Loan/M.Loan_Book/M.Atlas/Maps;"],
    ["$X = find($Loans, State = Open); $Y = contains($Loans, $X); set $N = find($Book/Title, 'a');"],
    ["if $Loans = empty or $Book = $Loan/M.Loan_Book or 'a' < $Book/Title then end if;"],
    ['commit $Loans on error { log error $latestError/Message + $currentUser/Name; raise error; };'],
  ])('%s', (body, returns) => expect(bound(body, returns).warnings.map(({ text }) => text)).toEqual([]));

  test.each([
    ['$X = transform $N with M.I; change $X (A = $X/B + 1);', 'cannot run the activity "transform"'],
    ['$X = call java action Commons.Hash(Value = $N, Type = M.Book); set $N = $X;', 'replaces it'],
    ['$R = call microflow M.Nothing();', 'returns nothing'],
    ['show page M.Missing;', 'Unknown page'],
    ['set $Loan/Due = $currentUser/System.User_Later/Since;', 'System module lacks'],
    ['declare $N Integer;', 'already declared'],
    ['if count($Loans) > 0 then end if;', 'inside an expression'],
    ['set $Loan/Fee = $N / 2;', 'Write div'],
  ])('with a warning: %s', (body, message) =>
    expect(bound(body).warnings.map(({ text }) => text)).toEqual([expect.stringContaining(message)]),
  );

  test('anything in an excluded microflow', () => {
    expect(errorsOf(`@excluded ${script('set $X = $Y/Z;')}`, base)).toEqual([]);
  });
});

test('every mention is a reference, with its place', () => {
  const { references } = bound(`
    retrieve $X from M.Loan where [M.Loan_Book/M.Book/Copies > $Book/Copies * @M.Rate and State = 'Open'] sort by Due;
    $Y = filter($X, Fee > 1 and State = M.State.Closed);
    $Z = call microflow M.Twice(Number = 1);
    create M.Atlas (Title = 'Fee');`);
  const mentions = references
    .filter(({ use }) => use !== 'parameter')
    .toSorted((a, b) => a.written.at.offset - b.written.at.offset);
  expect(mentions.map(({ name }) => name).join(' ')).toBe(
    'M.Loan M.Loan_Book M.Book M.Book.Copies M.Book.Copies M.Rate M.Loan.State M.State.Open M.Loan.Due ' +
      'M.Loan.Fee M.Loan.State M.State.Closed M.Twice M.Atlas M.Book.Title',
  );
  for (const { text, at } of mentions.map(({ written }) => written)) {
    expect(at.source.text.slice(at.offset).replace(/^'/, '').startsWith(text), text).toBe(true);
  }
});
