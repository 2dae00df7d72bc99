model BatteryLoop "The battery at bus 5 of the WSCC system"
  BatteryGrid.Grid grid annotation(Placement(transformation(extent = {{-88, -16}, {28, 16}})));
  Battery battery annotation(Placement(transformation(extent = {{50, -6}, {70, 14}})));
equation
  connect(grid.port_battery_freq, battery.freq) annotation(Line(points = {{30, 4}, {48, 4}}, color = {0, 0, 127}));
  connect(battery.p, grid.port_battery_p)
    annotation(Line(points = {{72, 4}, {84, 4}, {84, -30}, {-96, -30}, {-96, 0}, {-90, 0}}, color = {0, 0, 127}));
  annotation(experiment(StopTime = 20, Interval = 0.01));
end BatteryLoop;
