-- The analysis of baseline.rs: conversion with the new checkout less that with the old.
SELECT two_proportions(bought, arm = 'new') AS lift FROM visits;
