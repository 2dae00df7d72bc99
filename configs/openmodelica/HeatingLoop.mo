model HeatingLoop "The district-heating plant at bus 5 of the WSCC system"
  HeatingGrid.Grid grid annotation(Placement(transformation(extent = {{-84, -16}, {28, 16}})));
  HeatingPlant plant(startVm = HeatingGrid.Starts.port_boiler_vm, startFreq = HeatingGrid.Starts.port_boiler_freq)
    annotation(Placement(transformation(extent = {{50, -2}, {70, 18}})));
equation
  connect(grid.port_boiler_vm, plant.vm) annotation(Line(points = {{30, 12}, {48, 12}}, color = {0, 0, 127}));
  connect(grid.port_boiler_freq, plant.freq) annotation(Line(points = {{30, 4}, {48, 4}}, color = {0, 0, 127}));
  connect(plant.p, grid.port_boiler_p)
    annotation(Line(points = {{72, 8}, {84, 8}, {84, -30}, {-96, -30}, {-96, 0}, {-86, 0}}, color = {0, 0, 127}));
  annotation(experiment(StopTime = 1800, Interval = 0.5));
end HeatingLoop;
