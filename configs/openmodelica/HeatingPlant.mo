model HeatingPlant "An electrode boiler that heats a town through a store, and sheds load at low frequency"
  connector RealInput = input Real annotation(
    Icon(graphics = {Polygon(points = {{-100, 100}, {100, 0}, {-100, -100}}, lineColor = {0, 0, 127}, fillColor = {0, 0, 127}, fillPattern = FillPattern.Solid)}));
  connector RealOutput = output Real annotation(
    Icon(graphics = {Polygon(points = {{-100, 100}, {100, 0}, {-100, -100}}, lineColor = {0, 0, 127})}));

  parameter Real startVm(unit = "1") = 1 "Voltage at the plant before any event, in pu";
  parameter Real startFreq(unit = "Hz") = 60;
  parameter Real rating(unit = "MW") = 60 "Of the boiler, at the starting voltage";
  parameter Real planned(unit = "MW") = 40 "The boiler's power while the store is at its starting level";
  parameter Real refill(unit = "1/h") = 3 "Further MW for each MWh that the store lacks";
  parameter Real shedFrom(unit = "Hz") = 59.9 "The boiler begins to shed here";
  parameter Real shedBy(unit = "Hz") = 59.6 "and is off here";
  parameter Real meterLag(unit = "s") = 0.2;
  parameter Real boilerLag(unit = "s") = 1 "Of the water level between the electrodes";
  parameter Real demand(unit = "MW") = 39.85 "The heat that the town takes";
  parameter Real supplyTemperature(unit = "degC") = 90 "Out of the boiler";
  parameter Real returnTemperature(unit = "degC") = 50 "Out of the town";
  parameter Real groundTemperature(unit = "degC") = 10;
  parameter Real storeMass(unit = "kg") = 600e3;
  parameter Real pipeMass(unit = "kg") = 250e3 "The water in each pipe: 2 km, with a bore of 0.4 m";
  parameter Real pipeConductance(unit = "MW/K") = 1.25e-3 "From each pipe to the ground";
  constant Real cp(unit = "MJ/(kg.K)") = 4.19e-3;
  constant Integer layers = 20, cells = 10;

  RealInput vm(unit = "1") "Voltage at the plant, in pu"
    annotation(Placement(transformation(extent = {{-140, 20}, {-100, 60}})));
  RealInput freq(unit = "Hz")
    annotation(Placement(transformation(extent = {{-140, -60}, {-100, -20}})));
  RealOutput p(unit = "MW") "Drawn from the grid"
    annotation(Placement(transformation(extent = {{100, -20}, {140, 20}})));

  Real store[layers](each unit = "degC") "From the top down";
  Real supplyPipe[cells](each unit = "degC", each start = supplyTemperature) "From the store to the town";
  Real returnPipe[cells](each unit = "degC", each start = returnTemperature) "and back";
  Real stored(unit = "MW.h") "Heat in the store, above the return temperature";
  Real boilerFlow(unit = "kg/s") "From the store's bottom, through the boiler, to its top";
  Real townFlow(unit = "kg/s") "From the store's top, through the town, to its bottom";
protected
  parameter Real startStored(unit = "MW.h", fixed = false);
  Real measured(unit = "Hz");
  Real setting(unit = "MW") "What the boiler would draw at the starting voltage";
  Real down(unit = "kg/s"), up(unit = "kg/s") "Through the store: one of them is 0";
initial equation
  startStored = stored;
  measured = startFreq;
  setting = planned;
  store = {if layer <= layers / 2 then supplyTemperature else returnTemperature for layer in 1:layers};
  der(supplyPipe) = zeros(cells);
  der(returnPipe) = zeros(cells);
equation
  // The boiler is a resistance, which the controller sets.
  meterLag * der(measured) = freq - measured;
  boilerLag * der(setting) + setting =
    max(0, min(rating, planned + refill * (startStored - stored))) * max(0, min(1, (measured - shedBy) / (shedFrom - shedBy)));
  p = setting * (vm / startVm) ^ 2;

  // One pump holds the supply temperature, and the town's valves hold the return temperature.
  boilerFlow = p / (cp * (supplyTemperature - store[layers]));
  townFlow = demand / (cp * (supplyPipe[cells] - returnTemperature));
  assert(supplyPipe[cells] > returnTemperature + 10, "The store is empty, and the town's supply has gone cold.");

  // Each layer and cell is well mixed, and takes in water from the one upstream.
  down = max(0, boilerFlow - townFlow);
  up = max(0, townFlow - boilerFlow);
  storeMass / layers * der(store[1]) = boilerFlow * (supplyTemperature - store[1]) + up * (store[2] - store[1]);
  for i in 2:layers - 1 loop
    storeMass / layers * der(store[i]) = down * (store[i - 1] - store[i]) + up * (store[i + 1] - store[i]);
  end for;
  storeMass / layers * der(store[layers]) =
    townFlow * (returnPipe[cells] - store[layers]) + down * (store[layers - 1] - store[layers]);
  stored = storeMass * cp * (sum(store) / layers - returnTemperature) / 3600;

  for i in 1:cells loop
    pipeMass / cells * der(supplyPipe[i]) = townFlow * ((if i == 1 then store[1] else supplyPipe[i - 1]) - supplyPipe[i])
      - pipeConductance / (cells * cp) * (supplyPipe[i] - groundTemperature);
    pipeMass / cells * der(returnPipe[i]) = townFlow * ((if i == 1 then returnTemperature else returnPipe[i - 1]) - returnPipe[i])
      - pipeConductance / (cells * cp) * (returnPipe[i] - groundTemperature);
  end for;
  annotation(Icon(graphics = {
    Rectangle(extent = {{-100, -100}, {100, 100}}, lineColor = {0, 0, 127}),
    Rectangle(extent = {{-35, 0}, {35, 65}}, fillColor = {214, 70, 50}, fillPattern = FillPattern.Solid),
    Rectangle(extent = {{-35, -65}, {35, 0}}, fillColor = {70, 130, 200}, fillPattern = FillPattern.Solid),
    Text(extent = {{-150, 110}, {150, 150}}, textString = "%name", textColor = {0, 0, 255})}));
end HeatingPlant;
