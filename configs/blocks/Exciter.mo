model Exciter "The simplified excitation system, SEXS: a lead-lag, and then a limited lag"
  parameter Real lead(unit = "s") = 1;
  parameter Real lag(unit = "s") = 10;
  parameter Real gain = 50;
  parameter Real fieldLag(unit = "s") = 0.1;
  parameter Real efdMin(unit = "1") = 0;
  parameter Real efdMax(unit = "1") = 5;
  parameter Real v0(unit = "1") = 1 "Terminal voltage at the start";
  parameter Real efd0(unit = "1") = 1 "Field voltage at the start";

  input Real v(unit = "1", start = 1) "Terminal voltage, in pu";
  output Real efd(unit = "1") "Field voltage, in pu";
protected
  Real error "The reference is the one that holds the starting values";
  Real lagged;
  Real field;
  Real pull;
initial equation
  lagged = efd0 / gain;
  field = efd0;
equation
  error = v0 + efd0 / gain - v;
  lag * der(lagged) = error - lagged;
  pull = gain * (lagged + lead / lag * (error - lagged)) - field;
  fieldLag * der(field) =
    if field >= efdMax and pull > 0 or field <= efdMin and pull < 0 then 0 else pull;
  // A fixed step overshoots a limit, which would wind the state up.
  when field > efdMax or field < efdMin then
    reinit(field, max(efdMin, min(efdMax, field)));
  end when;
  efd = max(efdMin, min(efdMax, field));
end Exciter;
