model Battery "A battery plant that answers a change of frequency along a droop line"
  connector RealInput = input Real annotation(
    Icon(graphics = {Polygon(points = {{-100, 100}, {100, 0}, {-100, -100}}, lineColor = {0, 0, 127}, fillColor = {0, 0, 127}, fillPattern = FillPattern.Solid)}));
  connector RealOutput = output Real annotation(
    Icon(graphics = {Polygon(points = {{-100, 100}, {100, 0}, {-100, -100}}, lineColor = {0, 0, 127})}));

  parameter Real rating(unit = "MW") = 50;
  parameter Real capacity(unit = "MW.h") = 25;
  parameter Real nominal(unit = "Hz") = 60;
  parameter Real droop = 0.01 "Share of nominal frequency that calls for the full rating";
  parameter Real deadband(unit = "Hz") = 0.036;
  parameter Real meterLag(unit = "s") = 0.1;
  parameter Real converterLag(unit = "s") = 0.05;

  RealInput freq(unit = "Hz", start = 60) "At the point of connection"
    annotation(Placement(transformation(extent = {{-140, -20}, {-100, 20}})));
  RealOutput p(unit = "MW", start = 0, fixed = true) "Drawn from the grid: discharge is negative"
    annotation(Placement(transformation(extent = {{100, -20}, {140, 20}})));
  output Real charge(start = 0.5, fixed = true) "Share of the capacity";
protected
  Real deviation(unit = "Hz", start = 0, fixed = true) "As measured";
  Real wanted(unit = "MW");
  Real allowed(unit = "MW") "Fades out over the last 5% of the charge, at either end";
equation
  meterLag * der(deviation) = freq - nominal - deviation;
  wanted = rating * (deviation - max(-deadband, min(deadband, deviation))) / (droop * nominal);
  allowed = max(-rating * min(1, charge / 0.05), min(rating * min(1, (1 - charge) / 0.05), wanted));
  converterLag * der(p) = allowed - p;
  3600 * capacity * der(charge) = p;
  annotation(Icon(graphics = {
    Rectangle(extent = {{-100, -100}, {100, 100}}, lineColor = {0, 0, 127}),
    Rectangle(extent = {{-60, -30}, {50, 30}}),
    Rectangle(extent = {{-55, -25}, {0, 25}}, fillColor = {0, 140, 72}, fillPattern = FillPattern.Solid),
    Rectangle(extent = {{50, -12}, {60, 12}}, fillPattern = FillPattern.Solid),
    Text(extent = {{-150, 110}, {150, 150}}, textString = "%name", textColor = {0, 0, 255})}));
end Battery;
